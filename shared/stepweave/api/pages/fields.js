// A field is a control with its label, its help and its error. Objects and lists hold further fields.

import * as controls from "./controls.js";
import { button, el, humanized } from "./dom.js";
import { choices, isObject, plain } from "./schema.js";

const YES_OR_NO = [{ value: true, label: "Yes" }, { value: false, label: "No" }];
let made = 0;

export function field(given, { label, value, required, root, seen: above = [], listed = false }) {
  const seen = [...above];
  const schema = plain(given, root, seen);
  const id = `field-${++made}`;
  const title = (!listed && schema.title) || label;
  const control = controlFor(schema, (value === undefined ? schema.default : value) ?? undefined, {
    id, title, root, seen, required: required && !schema.nullable, listed,
  });
  const { element: input, group } = control;
  const empty = schema.nullable ? null : schema.type === "array" && !schema.minItems ? [] : undefined;
  const needed = required && empty === undefined && !control.members;
  const blank = control.blank ?? (() => control.read() === undefined);

  const caption = [el("bdi", {}, title), needed && el("span", { class: "mark", "aria-hidden": "true" }, " *")];
  const help = schema.description && el("p", { class: "note", id: `${id}-help`, dir: "auto" }, schema.description);
  const error = el("p", { class: "error", id: `${id}-error` });
  const element = group
    ? el("fieldset", { class: "field", role: group }, el("legend", {}, caption), help, input, error)
    : input.type === "checkbox"
      ? el("div", { class: "field" }, el("label", { class: "tick" }, input, el("span", {}, caption)), help, error)
      : el("div", { class: "field" }, el("label", { for: id }, caption), help, input, error);
  const described = group ? element : input;
  described.id = id;
  described.setAttribute("aria-describedby", `${help ? `${help.id} ` : ""}${error.id}`);
  if (needed && group !== "group") described.setAttribute("aria-required", "true");
  else if (needed) element.firstChild.append(el("span", { class: "unseen" }, " (required)"));

  function complain(problem = "") {
    error.textContent = problem;
    described.setAttribute("aria-invalid", Boolean(problem));
  }
  element.addEventListener("input", () => complain());

  const self = {
    element,
    blank,
    complain,
    members: control.members,
    items: control.items,
    focus: () => element.querySelector("input, select, textarea, button")?.focus(),
    read() {
      if (!blank()) return control.read();
      if (required && empty !== undefined) return empty;
      return required || !control.members ? control.read() : undefined;
    },
    /** Shows what is wrong, and gives the fields at fault. */
    check() {
      // What an optional object requires matters only once some of it is filled in.
      const skipped = blank() && !(required && empty === undefined);
      const inner = Object.values(control.members?.() ?? control.items?.() ?? {});
      const faults = skipped ? [] : inner.flatMap((one) => one.check());
      if (skipped) for (const one of inner) one.clear();
      const problem = faults.length ? "" : blank() ? (needed ? "This is required." : "") : control.problem?.();
      complain(problem);
      return problem ? [self] : faults;
    },
    clear() {
      complain();
      for (const one of Object.values(control.members?.() ?? {})) one.clear();
    },
  };
  return self;
}

function controlFor(schema, value, place) {
  const { id, required, listed } = place;
  const options = choices(schema);
  if (required && options?.length === 1 && options[0].value === true) return controls.checkbox(value);
  if (options) return controls.oneOf(options, value, id, required && !listed);
  switch (schema.type) {
    case "string":
      return controls.text(schema, value);
    case "number":
    case "integer":
      return controls.number(schema, value);
    case "boolean":
      return required || listed ? controls.oneOf(YES_OR_NO, value, id, !listed) : controls.checkbox(value);
    case "object":
      return Object.keys(schema.properties ?? {}).length ? object(schema, value, place) : controls.json(value);
    case "array": {
      const item = plain(schema.items, place.root, [...place.seen]);
      const values = Array.isArray(value) ? value : [];
      if (schema.prefixItems || !(item.type || choices(item))) return controls.json(value);
      return choices(item) ? controls.manyOf(schema, choices(item), values, id) : list(schema, values, place);
    }
    default:
      return controls.json(value);
  }
}

/** The fields of an object's properties, by name. */
export function members(schema, values, { root, seen }) {
  const given = new Map(Object.entries(isObject(values) ? values : {}));
  return Object.fromEntries(
    Object.entries(schema.properties ?? {}).map(([name, inner]) => [
      name,
      field(inner, { label: humanized(name), value: given.get(name), required: schema.required?.includes(name), root, seen }),
    ]),
  );
}

export const readAll = (fields) =>
  Object.fromEntries(Object.entries(fields).map(([name, one]) => [name, one.read()]).filter(([, value]) => value !== undefined));

function object(schema, value, place) {
  const fields = members(schema, value, place);
  return {
    element: el("div", { class: "members" }, Object.values(fields).map((one) => one.element)),
    group: "group",
    members: () => fields,
    blank: () => Object.values(fields).every((one) => one.blank()),
    read: () => readAll(fields),
  };
}

function list(schema, values, { title, root, seen }) {
  const rows = new Set();
  const filled = () => [...rows].filter((one) => !one.blank());
  const add = button("+ Add", () => append().focus(), { class: "add", "aria-label": `Add to ${title}` });
  const element = el("div", {}, add);
  let count = 0;

  function append(value) {
    const label = `${title} ${++count}`;
    const row = field(schema.items, { label, value, root, seen, listed: true });
    const remove = () => {
      rows.delete(row);
      line.remove();
      add.disabled = false;
      add.focus();
    };
    const line = el("div", { class: "item" }, row.element, button("Remove", remove, { class: "quiet", "aria-label": `Remove ${label}` }));
    rows.add(row);
    add.before(line);
    add.disabled = rows.size >= schema.maxItems;
    return row;
  }

  for (const value of values.length ? values : [undefined]) append(value);
  return {
    element,
    group: "group",
    items: filled,
    blank: () => !filled().length,
    read: () => (filled().length ? filled().map((one) => one.read()) : undefined),
    problem: () => controls.miscounted(schema, filled().length, "Enter"),
  };
}
