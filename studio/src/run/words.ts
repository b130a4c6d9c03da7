/** How the facts of a run are spelled. */

import type { Api } from "../api/types";
import { humane } from "../forms/schema";
import { duration, plural } from "../ui/format";

/** So far, without an end. */
export function elapsed(from: string, to?: string | null): string {
  const seconds = Math.max(0, ((to ? Date.parse(to) : Date.now()) - Date.parse(from)) / 1000);
  return duration(to || seconds < 1 ? seconds : Math.floor(seconds));
}

export function clockTime(at: string): string {
  return new Date(at).toLocaleTimeString("en", { hourCycle: "h23" });
}

/** Ids begin with the time, so their ends tell them apart. */
export function shortId(id: string): string {
  return id.slice(-8);
}

export function hasUsage(usage?: Api["Usage"] | null): usage is Api["Usage"] {
  return Boolean(usage?.input_tokens || usage?.output_tokens);
}

export function tokens({ input_tokens = 0, output_tokens = 0 }: Api["Usage"]): string {
  return `${Number(input_tokens).toLocaleString("en")} in, ${Number(output_tokens).toLocaleString("en")} out`;
}

export function cost({ cost_usd }: Api["Usage"]): string {
  if (cost_usd == null) return "Unknown";
  const digits = Number(cost_usd) < 1 ? { maximumSignificantDigits: 3 } : {};
  return Number(cost_usd).toLocaleString("en", { style: "currency", currency: "USD", ...digits });
}

export function spent(usage: Api["Usage"]): string {
  const all = plural(Number(usage.input_tokens ?? 0) + Number(usage.output_tokens ?? 0), "token");
  return usage.cost_usd == null ? all : `${all} · ${cost(usage)}`;
}

export function errorKind(kind: unknown): string {
  return kind === "unknown" ? "Unexpected error" : kind === "limit" ? "Over a limit" : humane(String(kind));
}

export function listed(names: string[], type: "conjunction" | "disjunction" = "conjunction"): string {
  const shown = names.slice(0, 5).map((name) => `“${name}”`);
  if (names.length > shown.length) shown.push(`${names.length - shown.length} more`);
  return new Intl.ListFormat("en-GB", { type }).format(shown);
}

export const WAITS = new Map([
  ["ask", "an answer"],
  ["sleep", "its pause to end"],
  ["flow", "its sub-flow"],
  ["loop", "its iterations"],
  ["batch", "a batch of model calls"],
  ["backoff", "its next attempt"],
  ["budget", "room in the budget"],
  ["step", "a step"],
]);
