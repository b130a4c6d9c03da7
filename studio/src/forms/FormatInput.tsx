/** The browser's own controls for strings with a `format`. They show local time, and write it with its offset. */

import type { ValueProps } from "./inputs";

const local = (time: Date) =>
  Number.isNaN(time.getTime())
    ? ""
    : new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
const today = (time: string) => new Date(`${local(new Date()).slice(0, 10)}T${time}`);

function withOffset(text: string, time: Date): string {
  const minutes = time.getTimezoneOffset();
  return `${text}:00${minutes > 0 ? "-" : "+"}${new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16)}`;
}

const same = (text: string) => text;

const FORMATS = {
  email: { input: { type: "email" }, shown: same, written: same },
  date: { input: { type: "date", max: "9999-12-31" }, shown: same, written: same },
  time: {
    input: { type: "time" },
    shown: (text: string) => local(today(text)).slice(11),
    written: (text: string) => withOffset(text, today(text)),
  },
  "date-time": {
    input: { type: "datetime-local", max: "9999-12-31T23:59" },
    // While its year is being typed, a time can be so early that the zone had another offset.
    shown: (text: string) => (/^0\d{3}-/.test(text) ? text.slice(0, 16) : local(new Date(text))),
    written: (text: string) => withOffset(text, new Date(text)),
  },
};
type Format = keyof typeof FORMATS;

/** A value that the control could not show is edited as text. */
export function hasFormatInput(format: unknown, value: unknown): format is Format {
  return Object.hasOwn(FORMATS, String(format)) && (!value || !!FORMATS[format as Format].shown(String(value)));
}

export function FormatInput({ format, value, onChange, ...rest }: ValueProps & { format: Format }) {
  const { input, shown, written } = FORMATS[format];
  return (
    <input
      {...rest}
      {...input}
      value={value ? shown(String(value)) : ""}
      onChange={({ target }) => onChange(target.value ? written(target.value) : undefined)}
    />
  );
}
