/** The events about states, in words. */

import { stringify } from "../json/lossless";
import { type Path, pathText } from "../states/subjects";
import type { RunEvent } from "./types";

export interface Op {
  op: string;
  path: Path;
  key_field?: string;
  keys?: unknown[];
}

/** The data of `state_changed`. */
export interface Change {
  state: string;
  subject: unknown;
  seq: number;
  applied: boolean;
  /** The record was erased after the run had read it, so the update was dropped. */
  erased?: boolean;
  ops: Op[];
  skipped: Op[];
}

/** An event lists no more ops than this, and an op no more keys. */
export const MOST_RECORDED = 50;
const KEYS_SHOWN = 8;

/** As it was done, and as it was not. */
const VERBS = new Map([
  ["set", ["set", "set"]],
  ["add", ["added to", "add to"]],
  ["append", ["appended to", "append to"]],
  ["remove", ["removed", "remove"]],
  ["set_by_key", ["set", "set"]],
  ["merge_by_key", ["merged into", "merge into"]],
  ["unset_by_key", ["removed fields from", "remove fields from"]],
  ["set_by_key_each", ["set the lists under", "set the lists under"]],
  ["remove_by_key", ["removed", "remove"]],
]);

export function isAboutState({ type }: RunEvent): boolean {
  return type === "state_changed" || type === "binding_skipped";
}

export function changeOf({ data }: Pick<RunEvent, "data">): Change {
  return data as unknown as Change;
}

/** Quoted unless it is a plain word, since `1` and `"1"` are different keys. */
function keyText(key: unknown): string {
  return typeof key === "string" && /^\p{L}[\p{L}\p{N}_.@-]*$/u.test(key) ? key : stringify(key);
}

function where({ key_field, keys = [] }: Op): string {
  if (!key_field || !keys.length) return "";
  const all = [...new Set(keys.map(keyText))];
  const shown = all.slice(0, KEYS_SHOWN);
  const rest = all.length - shown.length;
  if (keys.length >= MOST_RECORDED) shown.push("others");
  else if (rest) shown.push(`${rest} more`);
  return ` where ${key_field} = ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(shown)}`;
}

export function opText(one: Op, skipped = false): string {
  const appends = one.op === "set" && one.path.at(-1) === "-";
  const [did = one.op, undone = one.op] = VERBS.get(appends ? "append" : one.op) ?? [];
  const path = pathText(appends ? one.path.slice(0, -1) : one.path);
  if (!skipped) return `${did} ${path}${where(one)}`;
  return `did not ${undone} ${path}${one.op.includes("_by_key") ? " by key" : ""}`;
}

/** What a node did to a state, to follow the node's name. */
export function changeText({ state, applied, erased, ops }: Change): string {
  if (erased) return `did not update an erased record of the state “${state}”`;
  if (!applied) return `did not update the state “${state}” again`;
  return ops.length ? `changed the state “${state}”` : `left the state “${state}” as it was`;
}
