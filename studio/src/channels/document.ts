/** A channel as it is edited and stored. */

import type { ApiError } from "../api/client";
import { entries, fromEntries, type JsonObject, type RawNumber, stringify } from "../json/lossless";
import type { ProviderName } from "./providers";
import type { Channel } from "./queries";

export interface Route {
  /** Without it there is no route. The other fields wait in the draft for the next flow. */
  flow?: string;
  payload_expr?: string;
  reply_expr?: string;
  settle_seconds?: number | RawNumber;
  /** Null is silence, and without it the server's own apology is sent. */
  failure_message?: string | null;
}

export interface ChannelDocument {
  provider: ProviderName;
  settings: JsonObject;
  route?: Route;
}

export const NAME = /^[A-Za-z_][\w-]{0,63}$/;
export const NAME_RULE = "Use up to 64 letters, digits, _ and -, starting with a letter or _.";
export const LONGEST_SETTLE = 60;
export const APOLOGY = "Sorry, something went wrong on our side. Please try again later.";

/** What is to be stored: no route without a flow, and none of the route's defaults. */
export function tidied({ provider, settings, route }: ChannelDocument | Channel): ChannelDocument {
  if (!route?.flow) return { provider, settings };
  const { flow, payload_expr, reply_expr, settle_seconds, failure_message } = route;
  return {
    provider,
    settings,
    route: {
      flow,
      payload_expr: payload_expr ?? undefined,
      reply_expr: reply_expr ?? undefined,
      settle_seconds: Number(settle_seconds ?? 0) === 0 ? undefined : settle_seconds,
      failure_message: failure_message === APOLOGY ? undefined : failure_message,
    },
  };
}

/** The server has its own order of keys, and its own way to write the window. */
export function isSame(one: ChannelDocument | Channel, other: ChannelDocument | Channel): boolean {
  const text = ({ provider, settings, route }: ChannelDocument) =>
    stringify([
      provider,
      fromEntries(entries(settings).toSorted(([a], [b]) => a.localeCompare(b))),
      route && { ...route, settle_seconds: Number(route.settle_seconds ?? 0) },
    ]);
  return text(tidied(one)) === text(tidied(other));
}

/** Whether text that should name a secret has the look of a provider's token or key. */
export function looksLikeSecret(text: unknown): boolean {
  return (
    typeof text === "string" &&
    /^(xox[a-z]-\d|whsec_[\w+/]{24}|EAA\w{20}|\d+:\S{20}|([\da-f]{32}){1,2}$)/i.test(text.trim())
  );
}

export function secretVariable(name: string): string {
  return `STEPWEAVE_SECRET_${name.toUpperCase().replaceAll("-", "_")}`;
}

/** The server's findings by the field that they name: a setting, or `route.FIELD`. */
export function faultsOf(error: Error | null): Map<string, string> {
  const faults = new Map<string, string>();
  for (const { message } of (error as Partial<ApiError> | null)?.problem?.errors ?? []) {
    const [, field, item, rest] = /^`((?:route\.)?\w+)(?:\.(\d+))?`(?::| is) (.+)$/s.exec(message) ?? [];
    if (!field || !rest || faults.has(field)) continue;
    faults.set(field, `${item ? `Item ${Number(item) + 1}: ` : ""}${rest.charAt(0).toUpperCase()}${rest.slice(1)}`);
  }
  return faults;
}

export function isLoopback(url: string): boolean {
  const host = URL.canParse(url) ? new URL(url).hostname : "";
  return /^((.+\.)?localhost|127(\.\d+){3}|0\.0\.0\.0|\[::1?\])$/.test(host);
}

/** A token that was pasted by mistake is not kept in the browser. */
export function withoutSecrets(settings: JsonObject): JsonObject {
  return fromEntries(entries(settings).filter(([, value]) => !looksLikeSecret(value)));
}
