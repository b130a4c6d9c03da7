/** Takes and restores a backup, a request's worth at a time. */

import { api, call } from "../api/client";
import type { Api } from "../api/types";

const REQUEST_CHARACTERS = 250_000;

export interface Outcome {
  sections: Map<string, { new: number; same: number; differing: number }>;
  differing: string[];
  /** The schedules that ran on the source, and are left paused. */
  paused: string[];
}

type Mode = Pick<Api["BackupLines"], "write" | "overwrite" | "start_schedules">;

export async function take(): Promise<Blob> {
  const pages: Blob[] = [];
  let cursor: string | undefined;
  do {
    const page = await call(api.GET("/api/backup", { params: { query: { cursor } } }));
    pages.push(new Blob([page.text]));
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return new Blob(pages);
}

async function* batches(file: Blob): AsyncGenerator<{ lines: string[]; last: boolean }> {
  const decoder = new TextDecoder();
  let rest = "";
  for (let at = 0; at < file.size; at += REQUEST_CHARACTERS) {
    const bytes = await file.slice(at, at + REQUEST_CHARACTERS).arrayBuffer();
    const lines = (rest + decoder.decode(bytes, { stream: true })).split("\n");
    // No backup has a line this long, so the server may as well refuse it now.
    rest = rest.length > 2 * REQUEST_CHARACTERS && lines.length === 1 ? "" : (lines.pop() ?? "");
    yield { lines, last: false };
  }
  yield { lines: rest ? [rest] : [], last: true };
}

/** Without `write` it checks the file, and compares it with what is stored. */
export async function restore(file: Blob, mode: Mode = {}): Promise<Outcome> {
  const outcome: Outcome = { sections: new Map(), differing: [], paused: [] };
  let cursor: string | null = null;
  for await (const { lines, last } of batches(file)) {
    while (lines.length > 0 || last) {
      const answer: Api["Restored"] = await call(api.POST("/api/restore", { body: { lines, last, cursor, ...mode } }));
      for (const [name, tally] of Object.entries(answer.sections)) {
        const sum = outcome.sections.get(name) ?? { new: 0, same: 0, differing: 0 };
        for (const key of ["new", "same", "differing"] as const) sum[key] += tally[key] ?? 0;
        outcome.sections.set(name, sum);
      }
      outcome.differing = [...outcome.differing, ...answer.differing].slice(0, 20);
      outcome.paused.push(...answer.paused_schedules);
      lines.splice(0, answer.taken);
      cursor = answer.next_cursor;
      if (cursor === null) break;
    }
  }
  return outcome;
}
