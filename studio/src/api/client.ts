/** The HTTP API, typed from its OpenAPI description. Bodies and answers go through the lossless JSON functions. */

import createClient from "openapi-fetch";
import { isObject, parse, stringify } from "../json/lossless";
import type { paths } from "./schema";
import { signOut, useSession } from "./session";
import type { Api } from "./types";

export class ApiError extends Error {
  constructor(
    /** 0 if no answer came. */
    readonly status: number,
    readonly problem: Api["Problem"],
  ) {
    super(problem.detail);
  }
}

/** Throws an `ApiError` unless the answer is a success. */
export async function send(request: Request, key = useSession.getState().key): Promise<Response> {
  request.headers.set("Authorization", `Bearer ${key}`);
  const response = await fetch(request).catch((error: Error) => {
    if (error.name === "AbortError") throw error;
    throw new ApiError(0, { detail: "The server cannot be reached. Check that it is running, and try again." });
  });
  if (response.ok) return response;
  if (response.status === 401 && key === useSession.getState().key) signOut(true);
  const problem: unknown = await response.json().catch(() => null);
  const told = isObject(problem) && typeof problem.detail === "string";
  throw new ApiError(
    response.status,
    told ? (problem as Api["Problem"]) : { detail: `The server answered ${response.status}.` },
  );
}

/** Use it through `call`, as in `call(api.GET("/api/runs/{id}", { params: { path: { id } } }))`. */
export const api = createClient<paths>({
  baseUrl: location.origin,
  bodySerializer: (body) => stringify(body),
  async fetch(request) {
    const text = await (await send(request)).text();
    return Object.assign(new Response(text, { headers: { "Content-Length": `${text.length}` } }), {
      json: async () => parse(text),
    });
  },
});

export async function call<T>(request: Promise<{ data?: T }>): Promise<T> {
  return (await request).data as T;
}

/** Gives null where the server answers 404. */
export function orNull<T>(request: Promise<T>): Promise<T | null> {
  return request.catch((error) => {
    if (error instanceof ApiError && error.status === 404) return null;
    throw error;
  });
}

/** An answer's own text. `path` is as `/api/...`, such as a run's `output_url`. */
export async function callText(path: string, init?: RequestInit): Promise<string> {
  return (await send(new Request(path, init))).text();
}

export interface Page<T> {
  items: T[];
  next_cursor: string | null;
}

/** The items of all pages. */
export async function every<T>(pageAt: (cursor?: string) => Promise<{ data?: Page<T> }>): Promise<T[]> {
  const items: T[] = [];
  let cursor: string | undefined;
  do {
    const page = await call(pageAt(cursor));
    items.push(...page.items);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return items;
}
