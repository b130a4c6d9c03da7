// Converts between what an input holds and the format that the server asserts. Inputs hold local time.

const NOT_IN_A_URI = /[^\w.~:/?#@!$&'()*+,;=%-]|%(?![\da-f]{2})/giu;

const local = (time) => (isNaN(time) ? "" : new Date(time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16));
const today = (time) => new Date(`${local(new Date()).slice(0, 10)}T${time}`);

export function shown(type, value) {
  if (type === "datetime-local") return local(new Date(value));
  return type === "time" ? local(today(value)).slice(11) : value;
}

export function written(type, text) {
  if (type === "datetime-local") return new Date(text).toISOString();
  if (type === "time") return `${text.slice(0, 5)}:00${offset(today(text))}`;
  return type === "url" ? uri(text) : text;
}

function offset(time) {
  const minutes = time.getTimezoneOffset();
  return (minutes > 0 ? "-" : "+") + new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16);
}

/** A browser takes spaces and any letter in an address. A URI has them encoded. */
function uri(text) {
  if (text.search(NOT_IN_A_URI) < 0) return text;
  const [, origin, rest] = new URL(text).href.match(/^([^/]*\/\/[^/]*|)(.*)/);
  return origin + rest.replace(NOT_IN_A_URI, encodeURIComponent);
}
