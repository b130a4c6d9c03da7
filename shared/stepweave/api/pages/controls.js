// A control is `{element, read, problem?, blank?, group?}`. `read` gives undefined while it is empty.

import { el } from "./dom.js";
import { shown, written } from "./formats.js";

const INPUT_TYPES = { email: "email", date: "date", time: "time", "date-time": "datetime-local", uri: "url", password: "password" };
const MISTYPED = {
  email: "Enter an email address, such as name@example.com.",
  url: "Enter a full web address, such as https://example.com.",
};
const LONG_TEXT = 200;
const FEW_CHOICES = 5;

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** A repeated group can backtrack for hours in a browser, so such a pattern is left to the server. */
function matches(pattern, text) {
  try {
    return /\)[*+{]/.test(pattern) || new RegExp(pattern, "u").test(text);
  } catch {
    return true; // The server takes more spellings than JavaScript does.
  }
}

export function text(schema, value = "") {
  const type = INPUT_TYPES[schema.format] ?? "text";
  const long = type === "text" && (schema.maxLength > LONG_TEXT || String(value).includes("\n"));
  const element = long
    ? el("textarea", { class: "control", rows: 4, dir: "auto" })
    : el("input", { class: "control", type, dir: type === "text" && "auto", autocomplete: type === "email" && "email" });
  if (type.startsWith("date")) element.max = type === "date" ? "9999-12-31" : "9999-12-31T23:59";
  element.value = shown(type, value);
  const read = () => (element.value.trim() ? written(type, element.value) : undefined);
  return {
    element,
    blank: () => !element.value.trim() && !element.validity.badInput,
    read,
    problem() {
      if (element.validity.badInput || element.validity.rangeOverflow) return `Enter a complete ${type === "time" ? "time" : "date"}.`;
      if (element.validity.typeMismatch) return MISTYPED[type];
      const length = [...read()].length;
      if (length < schema.minLength) return `Use at least ${schema.minLength} characters.`;
      if (length > schema.maxLength) return `Use at most ${schema.maxLength} characters.`;
      if (schema.pattern && !matches(schema.pattern, read())) return "This is not in the expected format.";
    },
  };
}

export function number(schema, value = "") {
  const whole = schema.type === "integer";
  // A phone's number pad has no minus sign.
  const inputmode = (schema.minimum ?? schema.exclusiveMinimum) >= 0 && (whole ? "numeric" : "decimal");
  const element = el("input", { class: "control", type: "number", step: whole ? 1 : "any", inputmode, value });
  return {
    element,
    blank: () => !element.value && !element.validity.badInput,
    read: () => (element.value ? element.valueAsNumber : undefined),
    problem() {
      const given = element.valueAsNumber;
      if (!Number.isFinite(given)) return "Enter a number.";
      if (whole && !Number.isInteger(given)) return "Enter a whole number.";
      if (whole && !Number.isSafeInteger(given)) return "This number is too large.";
      if (given < schema.minimum) return `Enter ${schema.minimum} or more.`;
      if (given > schema.maximum) return `Enter ${schema.maximum} or less.`;
      if (given <= schema.exclusiveMinimum) return `Enter more than ${schema.exclusiveMinimum}.`;
      if (given >= schema.exclusiveMaximum) return `Enter less than ${schema.exclusiveMaximum}.`;
    },
  };
}

export function checkbox(value) {
  const element = el("input", { type: "checkbox", checked: value === true });
  return { element, blank: () => !element.checked, read: () => element.checked };
}

function ticks(type, name, options, chosen) {
  const inputs = options.map(({ value }) => el("input", { type, name, checked: chosen.some((one) => same(one, value)) }));
  const labels = options.map(({ label }, at) => el("label", { class: "tick" }, inputs[at], el("bdi", {}, label)));
  return [el("div", {}, labels), () => options.filter((_, at) => inputs[at].checked).map(({ value }) => value)];
}

/** Radio buttons cannot be cleared, so a choice that may be left out is a menu. */
export function oneOf(options, value, id, radios) {
  if (radios && options.length <= FEW_CHOICES) {
    const [element, ticked] = ticks("radio", id, options, [value]);
    return { element, group: "radiogroup", read: () => ticked()[0] };
  }
  const items = options.map((one) => el("option", { selected: same(one.value, value) }, one.label));
  const element = el("select", { class: "control" }, el("option", { value: "" }, "Choose…"), items);
  return { element, read: () => options[element.selectedIndex - 1]?.value };
}

export function manyOf(schema, options, values, id) {
  const [element, ticked] = ticks("checkbox", id, options, values);
  return {
    element,
    group: "group",
    read: () => (ticked().length ? ticked() : undefined),
    problem: () => miscounted(schema, ticked().length, "Choose"),
  };
}

export function miscounted(schema, count, verb) {
  if (count < schema.minItems) return `${verb} at least ${schema.minItems}.`;
  if (count > schema.maxItems) return `${verb} at most ${schema.maxItems}.`;
}

export function json(value) {
  const element = el("textarea", { class: "control json", rows: 4, spellcheck: "false", placeholder: "JSON" });
  element.value = JSON.stringify(value, null, 2) ?? "";
  return {
    element,
    blank: () => !element.value.trim(),
    read: () => (element.value.trim() ? JSON.parse(element.value) : undefined),
    problem() {
      try {
        JSON.parse(element.value);
      } catch {
        return 'Enter valid JSON, such as {"a": 1} or "text".';
      }
    },
  };
}
