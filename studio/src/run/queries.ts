/** What a run's page fetches. The run is polled, and each answer refreshes whatever is under `liveKey`. */

import { useQueries, useQuery } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { cache } from "../api/cache";
import { api, call } from "../api/client";
import type { Flow } from "../flow/types";
import { type Loop, loopByKey, type PathStep, stepsOf } from "./places";
import { hasEnded, type Iteration, type Run, type RunEvent } from "./types";

const POLL = { running: 500, waiting: 1500 } as Partial<Record<Run["status"], number>>;
const EVENTS_AT_ONCE = 1000;
const MOST_EVENT_PAGES = 50;

export const liveKey = (run: string, ...rest: unknown[]) => ["runs", "live", run, ...rest];

export function fetchRun(id: string): Promise<Run> {
  return call(api.GET("/api/runs/{id}", { params: { path: { id } } }));
}

export function useRun(id: string) {
  const query = useQuery({
    queryKey: ["runs", "one", id],
    queryFn: () => fetchRun(id),
    refetchInterval: ({ state }) => (state.data && POLL[state.data.status]) ?? false,
  });
  const run = query.data;
  const before = useRef(run);
  useEffect(() => {
    const was = before.current;
    before.current = run;
    if (!run || !was || was === run || hasEnded(was)) return;
    const keys = [liveKey(run.id), ["asks", "live"], ...(run.status === was.status ? [] : [["asks", "count"]])];
    const again = () =>
      Promise.all(keys.map((queryKey) => cache.invalidateQueries({ queryKey }, { cancelRefetch: false })));
    // A request that was already under way may have missed the end, and no later poll would make up for it.
    void again().then(() => (hasEnded(run) ? again() : []));
  }, [run]);
  return query;
}

export function useRunFlow(id: string) {
  return useQuery({
    queryKey: ["runs", "flow", id],
    queryFn: async () => (await call(api.GET("/api/runs/{id}/flow", { params: { path: { id } } }))) as Flow,
    staleTime: "static",
  });
}

export interface Events {
  items: RunEvent[];
  /** False if there are more than were fetched. */
  whole: boolean;
}

/** Each fetch asks only for those that are new. */
export function useEvents(id: string) {
  const queryKey = liveKey(id, "events");
  return useQuery({
    queryKey,
    async queryFn(): Promise<Events> {
      let items = cache.getQueryData<Events>(queryKey)?.items ?? [];
      for (let pages = 0; pages < MOST_EVENT_PAGES; pages++) {
        const query = { limit: EVENTS_AT_ONCE, cursor: items.at(-1)?.id.toString() };
        const page = await call(api.GET("/api/runs/{id}/events", { params: { path: { id }, query } }));
        if (page.items.length) items = items.concat(page.items);
        if (!page.next_cursor) return { items, whole: true };
      }
      return { items, whole: false };
    },
  });
}

export function iterationsAt(
  run: string,
  loop: Loop,
  path: string,
  limit: number,
  cursor?: string,
  status?: Iteration["status"],
) {
  const params = { path: { id: run, node: loop.node }, query: { path, route: loop.route, limit, cursor, status } };
  return api.GET("/api/runs/{id}/nodes/{node}/iterations", { params });
}

export interface Chosen extends PathStep {
  /** Null if there is no such iteration, and absent while it is fetched. */
  iteration?: Iteration | null;
  last: boolean;
  error: Error | null;
}

/** The iterations along a path, outermost first. */
export function useChosen(run: string, doc: Flow, path: string): Chosen[] {
  const steps = stepsOf(path);
  const found = useQueries({
    queries: steps.map(({ key, index, outer, path: own }) => ({
      queryKey: liveKey(run, "iteration", own),
      async queryFn() {
        const loop = loopByKey(doc, key);
        const page = loop && (await call(iterationsAt(run, loop, outer, 1, index ? `${index - 1}` : undefined)));
        return { iteration: page?.items[0] ?? null, last: !page?.next_cursor };
      },
    })),
  });
  return steps.map((step, at) => ({ ...step, last: true, ...found[at]?.data, error: found[at]?.error ?? null }));
}
