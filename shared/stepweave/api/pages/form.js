// The form behind a ticket, as the chat and the hosted page both show it.

import { button, el, note } from "./dom.js";
import { field, members, readAll } from "./fields.js";
import { mayPass, request } from "./http.js";
import { plain } from "./schema.js";

export const loadForm = (ticket) => request(`forms/${ticket}`);

/** Calls `ended` with true once the answer is accepted, or with false if the form has closed. */
export function renderForm(ticket, { title, schema: root, values, pages }, ended) {
  const seen = [];
  const schema = plain(root, root, seen);
  const shapeless = !Object.keys(schema.properties ?? {}).length;
  const fields = shapeless
    ? { answer: field({ type: "object" }, { label: "Answer", value: {}, required: true, root }) }
    : members(schema, values, { root, seen });
  const steps = pagesOf(fields, shapeless ? null : pages);

  const progress = el("div", { tabindex: -1, hidden: !pages?.length });
  const error = el("p", { class: "error", role: "alert" });
  const back = button("Back", () => turnTo(at - 1));
  const next = el("button", { class: "primary" });
  const form = el(
    "form",
    { class: "form", novalidate: true, "aria-label": title || "Form", onsubmit },
    schema.description && note(schema.description),
    progress,
    steps.map((step) => step.element),
    error,
    el("div", { class: "actions" }, back, next),
  );
  if (form.querySelector(".mark")) error.before(note("* Required"));
  let at = 0;
  let sending = false;

  function show(index) {
    at = index;
    steps.forEach((step, other) => (step.element.hidden = other !== at));
    const count = steps.length > 1 && [
      note(`Step ${at + 1} of ${steps.length}`),
      el("progress", { max: steps.length, value: at + 1, "aria-hidden": "true" }),
    ];
    progress.replaceChildren(...(count || []), el("h2", { dir: "auto" }, steps[at].title));
    back.hidden = at === 0;
    next.textContent = at < steps.length - 1 ? "Next" : "Submit";
  }

  function turnTo(index) {
    show(index);
    progress.focus();
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (sending) return;
    error.textContent = "";
    const [fault] = steps[at].fields.flatMap((one) => one.check());
    if (fault) return fault.focus();
    if (at < steps.length - 1) return turnTo(at + 1);

    sending = true;
    next.textContent = "Sending…";
    const answer = shapeless ? fields.answer.read() : readAll(fields);
    const { ok, status, data } = await request(`forms/${ticket}`, { body: { answer } });
    sending = false;
    show(at);
    if (ok || status === 409 || status === 404) ended(ok);
    else if (mayPass(status)) error.textContent = "The form could not be sent. Check your connection and try again.";
    else refuse(data);
  }

  /** Shows each fault beside its field, and turns to the first. The rest goes below the form. */
  function refuse({ detail = "The form was not accepted.", errors = [] }) {
    const faults = new Map();
    const general = [String(detail).split("\n")[0]];
    for (const { path = [], problem, message } of errors) {
      const found = fieldAt(path);
      if (found) faults.set(found, [...(faults.get(found) ?? []), problem]);
      else if (problem) general.push(message);
    }
    error.textContent = general.join(" ");
    for (const [one, problems] of faults) one.complain(problems.join("; "));
    const page = steps.findIndex((step) => step.element.querySelector("[aria-invalid=true]"));
    if (page < 0) return;
    show(page);
    const first = steps[page].element.querySelector("[aria-invalid=true]");
    [...faults.keys()].find((one) => one.element === first.closest(".field"))?.focus();
  }

  /** The innermost field that holds this place of the answer. */
  function fieldAt(path) {
    let found;
    for (const step of path) {
      const within = found ? (found.members?.() ?? found.items?.() ?? {}) : fields;
      if (shapeless || !Object.hasOwn(within, step)) break;
      found = within[step];
    }
    return found;
  }

  show(0);
  return form;
}

function pagesOf(fields, pages) {
  return (pages?.length ? pages : [{ title: "", fields: Object.keys(fields) }]).map((page) => {
    const own = page.fields.map((name) => fields[name]);
    return { title: page.title, fields: own, element: el("div", { class: "step" }, own.map((one) => one.element)) };
  });
}
