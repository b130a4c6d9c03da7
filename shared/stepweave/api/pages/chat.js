import { compose } from "./composer.js";
import { el } from "./dom.js";
import { mayPass, request } from "./http.js";
import { bubble, renderMessage, row } from "./message.js";
import { createOutbox } from "./outbox.js";
import { poll } from "./poll.js";
import { follow } from "./scroll.js";
import { visitorOf } from "./visitor.js";

const LULL_MS = 15 * 60_000;

const part = (id) => document.getElementById(id);
const { channel, accent, greeting } = document.body.dataset;
const visitor = visitorOf(channel);
const path = `chat/${channel}/messages`;
const headers = { "X-Visitor-Token": visitor.token };
const shown = new Map();
let connected = false;
let busy = false;
let lastAt = 0;

const scroll = follow(part("scroller"), part("latest"));
const outbox = createOutbox(part("outbox"), visitor, post, () => (refresh(), hurry()));
const hurry = poll(look);

async function post(body) {
  const answer = await request(path, { body, headers });
  if (answer.status === 0) connected = false;
  return answer;
}

function send(text, tapped) {
  outbox.send(text, tapped);
  refresh();
  scroll.jump();
}

function tap(label, value) {
  // The button is about to be disabled, which would drop the keyboard's place.
  (matchMedia("(pointer: fine)").matches ? part("text") : part("scroller")).focus();
  send(label, value);
}

/** Whether a tap of one of these buttons is still on its way to the flow. */
function holdsTap(values) {
  return outbox.holdsTap(values) || (busy && [...shown.values()].some(({ message }) => values.includes(message.tapped)));
}

function wasTapped(value) {
  return [...shown.values()].some(({ message }) => message.tapped === value);
}

function refresh() {
  for (const { view, message } of shown.values()) view.update(message);
}

/** Reading starts before the oldest open ask, to learn when it closes. */
function cursor() {
  let last = "";
  for (const { message } of shown.values()) {
    if (message.ask === "open") break;
    last = message.number;
  }
  return last;
}

async function look() {
  const before = shown.size;
  let page = { next_cursor: cursor() };
  do {
    const { ok, status, data } = await request(`${path}?cursor=${page.next_cursor}`, { headers });
    if (!ok) return lost(mayPass(status) ? "Connection lost. Reconnecting…" : "This chat is not available.");
    page = data;
    busy = page.busy;
    page.items.forEach(place);
  } while (page.next_cursor);

  part("connection").textContent = "";
  if (!connected) outbox.reconnected();
  connected = true;
  refresh();
  working(busy);
  if (shown.size > before) scroll.arrived();
  // Only now, so that a screen reader does not read out the whole history.
  setTimeout(() => part("log").setAttribute("aria-live", "polite"), 100);
  return shown.size > before;
}

function lost(text) {
  connected = false;
  working(false);
  if (part("connection").textContent !== text) part("connection").textContent = text;
}

function place(message) {
  if (shown.has(message.number)) return void (shown.get(message.number).message = message);
  const view = renderMessage(message, { tap, holdsTap, wasTapped, formEnded: () => (scroll.jump(), hurry()) });
  const at = new Date(message.at);
  if (at - lastAt > LULL_MS) {
    const when = at.toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
    part("log").append(el("p", { class: "note when" }, when));
  }
  lastAt = at;
  shown.set(message.number, { view, message });
  view.update(message);
  part("log").append(view.element);
  if (message.id) outbox.remove(message.id);
}

function working(on) {
  if (!on) return part("working").replaceChildren();
  if (part("working").firstChild) return;
  part("working").append(el("div", { class: "bubble" }, el("span", { class: "unseen" }, "Working on it…"), el("i"), el("i"), el("i")));
}

/** Text on the accent is black or white, whichever has more contrast by WCAG's luminance. */
function paint() {
  const [red, green, blue] = accent.match(/\w\w/g).map((hex) => ((parseInt(hex, 16) / 255 + 0.055) / 1.055) ** 2.4);
  const { style } = document.documentElement;
  style.setProperty("--accent", accent);
  style.setProperty("--on-accent", 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179 ? "#000" : "#fff");
}

paint();
if (greeting) part("log").append(row(false, bubble(greeting)));
compose(part("composer"), part("length"), send);
part("restart").addEventListener("click", () => {
  if (!confirm("Start a new chat? You will not be able to return to this one.")) return;
  visitor.forget();
  location.reload();
});
