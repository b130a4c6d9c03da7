// One message of the transcript.

import { anchor, button, el, humanized, linkified, medium, note, webUrl } from "./dom.js";
import { loadForm, renderForm } from "./form.js";
import { mayPass } from "./http.js";

export const row = (mine, ...parts) =>
  el("div", { class: mine ? "message mine" : "message" }, el("span", { class: "unseen" }, mine ? "You:" : "Reply:"), ...parts);

export const bubble = (text) => el("p", { class: "bubble text", dir: "auto" }, linkified(text));

/** `update` brings its controls up to date, and leaves what was typed in them alone. */
export function renderMessage(message, { tap, holdsTap, wasTapped, formEnded }) {
  const { mine, text, media, template, buttons, link, form } = message;
  const taps = buttons.map(({ label, value }) => button(label, () => tap(label, value), { dir: "auto" }));
  const card = form && formCard(message, formEnded);
  const url = link && webUrl(link);
  const door = url && anchor(url, { class: "button primary" }, `Continue at ${url.host}`);
  const element = row(
    mine,
    text && bubble(text),
    template && templateCard(template),
    media.map(medium),
    taps.length > 0 && el("div", { class: "choices", role: "group", "aria-label": "Options" }, taps),
    door || (link && note(link)),
    card?.element,
  );
  return {
    element,
    update({ ask }) {
      const closed = ask === "answered" || ask === "closed";
      const locked = closed || holdsTap(buttons.map(({ value }) => value));
      taps.forEach((one, at) => one.toggleAttribute("disabled", locked || (!ask && wasTapped(buttons[at].value))));
      if (!closed) return;
      card?.close(ask === "answered");
      door?.removeAttribute("href");
      door?.setAttribute("role", "link");
      door?.setAttribute("aria-disabled", "true");
    },
  };
}

function templateCard({ name, parameters }) {
  const lines = Object.entries(parameters).flatMap(([key, value]) => [
    !Array.isArray(parameters) && el("dt", { class: "note" }, humanized(key)),
    el("dd", { dir: "auto" }, linkified(String(value))),
  ]);
  return el("div", { class: "bubble" }, el("strong", {}, humanized(name)), el("dl", {}, lines));
}

function formCard({ form: ticket, ask }, ended) {
  const element = el("div", { class: "card", tabindex: -1 });
  let closed = false;

  function close(answered) {
    if (closed) return;
    closed = true;
    const focused = element.contains(document.activeElement);
    element.replaceChildren(note(answered ? "✓ Form submitted" : "This form is closed."));
    if (focused) element.focus();
  }

  async function load() {
    element.replaceChildren(note("Loading the form…"));
    const { ok, status, data } = await loadForm(ticket);
    if (closed) return;
    if (mayPass(status)) element.replaceChildren(button("Load the form", load));
    else if (!ok || !data.open) close(false);
    else element.replaceChildren(renderForm(ticket, data, (accepted) => (close(accepted), ended())));
  }

  if (!ask || ask === "open") load();
  return { element, close };
}
