/** Writes that the server refuses if someone else has written since the thing was read. */

import { ApiError } from "./client";

/** The tag of what does not exist. */
export const ABSENT = '"0"';

export function ifMatch(etag: string) {
  return { "If-Match": etag };
}

/** If the write is stale, it fails with the message that `explain` gives. */
export async function unlessStale<T>(write: Promise<T>, explain: () => string | Promise<string>): Promise<T> {
  try {
    return await write;
  } catch (error) {
    throw error instanceof ApiError && error.status === 412 ? new Error(await explain()) : error;
  }
}

export function changedMeanwhile(what: string, exists: boolean): string {
  return exists
    ? `Someone changed this ${what} while you edited it, so nothing was saved. Save again to replace their changes.`
    : `Someone deleted this ${what} while you edited it, so nothing was saved. Save again to make it anew.`;
}
