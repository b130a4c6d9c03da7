/** What the States screen fetches and sends. Its cache keys start with `states`. */

import { useQuery } from "@tanstack/react-query";
import { ApiError, api, call, callText, every, orNull, type Page } from "../api/client";
import { ifMatch } from "../api/stale";
import type { Api } from "../api/types";
import { type JsonObject, parse, stringify } from "../json/lossless";
import { recordRoute, type Subject, subjectText } from "./subjects";

export type State = Api["State"];
export type Declaration = Api["Declaration"];
export type Template = Api["StateTemplate"];
export type StoredRecord = Api["Record"];

const WRITES_AT_ONCE = 25;

export function isSwitchedOff(error: Error | null): boolean {
  return error instanceof ApiError && error.problem.reason === "states_unavailable";
}

export function fetchState(name: string): Promise<State | null> {
  return orNull(call(api.GET("/api/states/{name}", { params: { path: { name } } })));
}

export function putState(name: string, body: Declaration, etag: string): Promise<State> {
  return call(api.PUT("/api/states/{name}", { params: { path: { name }, header: ifMatch(etag) }, body }));
}

export function useBindingsOf(state: string) {
  return useQuery({
    queryKey: ["states", "used by", state],
    queryFn: () => every((cursor) => api.GET("/api/babelfish/bindings", { params: { query: { state, cursor } } })),
  });
}

/** Not through `api`, whose paths cannot carry every subject. */
export async function callRecord<T>(method: string, state: string, subject: Subject, rest = "", body?: unknown) {
  const sent = body === undefined ? {} : { body: stringify(body), headers: { "Content-Type": "application/json" } };
  return parse(await callText(recordRoute(state, subject) + rest, { method, ...sent })) as T;
}

/** `seq` is that of the record which it replaces, or 0 for a new one. */
export function putRecord(state: string, subject: Subject, data: JsonObject, seq: number): Promise<string> {
  return callText(recordRoute(state, subject), { method: "PUT", body: stringify(data), headers: ifMatch(`"${seq}"`) });
}

export function fetchRecord(state: string, subject: Subject): Promise<StoredRecord | null> {
  return orNull(callRecord<StoredRecord>("GET", state, subject));
}

export function useRecord(state: string, subject: Subject) {
  return useQuery({
    queryKey: ["states", "record", state, subjectText(subject)],
    queryFn: () => fetchRecord(state, subject),
    gcTime: 0,
  });
}

/** A page of the audit trail from `seq` back. The API lists it oldest first, and its cursor is a `seq`. */
export async function writesUpTo(state: string, subject: Subject, seq: number): Promise<{ data: Page<Api["Write"]> }> {
  const before = Math.max(0, seq - WRITES_AT_ONCE);
  const items = await every<Api["Write"]>(async (cursor = `${before}`) => {
    const query = `/writes?limit=${WRITES_AT_ONCE}&cursor=${cursor}`;
    const page = await callRecord<Page<Api["Write"]>>("GET", state, subject, query);
    return { data: { ...page, next_cursor: Number(page.next_cursor) < seq ? page.next_cursor : null } };
  });
  return { data: { items: items.filter((one) => one.seq <= seq).reverse(), next_cursor: before ? `${before}` : null } };
}
