/** What the canvas shows of a run. */

import { type Flow, RESULT } from "../flow/types";
import { member } from "../json/lossless";
import type { Status } from "../ui";
import { plural } from "../ui/format";
import { chosenDepth, type Loop, stepsOf } from "./places";
import { hasEnded, hasOutput, type NodeRun, type NodeRuns, type RunEvent } from "./types";
import { elapsed, hasUsage, spent, WAITS } from "./words";

/** The one that stands for several is the first of these that any of them has. */
const TELLING: Status[] = [
  "failed",
  "running",
  "waiting",
  "recovered",
  "succeeded",
  "cancelled",
  "skipped",
  "not_taken",
];

function statusAfter({ type, data }: RunEvent): Status | undefined {
  if (type === "ask_answered") return "running";
  if (type !== "node_parked") return TELLING.find((status) => type === `node_${status}`);
  return ["flow", "loop", "backoff", "budget"].includes(String(data.waiting_for)) ? "running" : "waiting";
}

/** For each node in a body, and each map's call as `ID__item`: its latest status in each iteration, by path. */
export function standings(events: RunEvent[]): Map<string, Map<string, Status>> {
  const found = new Map<string, Map<string, Status>>();
  for (const event of events) {
    const { node, path } = event;
    const status = statusAfter(event);
    if (!node || !path || !status) continue;
    const key = path.slice(path.lastIndexOf("/") + 1).startsWith(`${node}:`) ? `${node}__item` : node;
    found.set(key, (found.get(key) ?? new Map()).set(path, status));
  }
  return found;
}

function tally(statuses: Status[]): string {
  const counts = Map.groupBy(statuses, (status) => status);
  const present = TELLING.filter((status) => counts.has(status)).slice(0, 2);
  return present
    .map((status) => `${counts.get(status)?.length.toLocaleString("en")} ${status.replace("_", " ")}`)
    .join(", ");
}

function caption(own: NodeRun): string {
  const waits = WAITS.get(own.waiting_for ?? "");
  if (!hasEnded(own)) return waits ? `Waits for ${waits}` : "";
  if (!own.started_at || !own.ended_at || own.status === "skipped" || own.status === "not_taken") return "";
  return [elapsed(own.started_at, own.ended_at), ...(hasUsage(own.usage) ? [spent(own.usage)] : [])].join(" · ");
}

/** A looping router is not done until its bodies are. */
function wholeStatus(own: NodeRun, result: NodeRun | undefined): Status {
  if (!result || !hasOutput(own) || hasOutput(result)) return own.status;
  return result.status === "pending" ? "running" : own.status;
}

interface Known {
  doc: Flow;
  around: Map<string, Loop[]>;
  path: string;
  /** The top level's nodes, and then those of each iteration along the path. */
  scopes: (NodeRuns | undefined)[];
  standing: ReturnType<typeof standings>;
}

export function pictureOf({ doc, around, path, scopes, standing }: Known) {
  const statuses = new Map<string, Status>();
  const fired = new Map<string, string[]>();
  const captions = new Map<string, string>();
  const steps = stepsOf(path);
  for (const node of doc.nodes) {
    const loops = around.get(node.id) ?? [];
    const depth = chosenDepth(loops, path);
    const nodes = scopes[depth] ?? {};
    const prefix = depth ? `${steps[depth - 1]?.path}/` : "";
    const loop = loops[depth];
    // No event says that a sub-flow has come to rest, but nothing runs under a loop that is waiting.
    const resting = member(nodes, loop?.node ?? node.id)?.status === "waiting";
    const under = (key: string) =>
      [...(standing.get(key) ?? [])]
        .filter(([at]) => at.startsWith(prefix))
        .map(([, status]) => (resting && status === "running" ? "waiting" : status));
    if (loop) {
      const all = under(node.id);
      const owner = member(nodes, loop.node);
      const result = member(nodes, loop.node + RESULT) ?? owner;
      const none = !result || !hasEnded(result) ? "pending" : result.status === "cancelled" ? "cancelled" : "not_taken";
      statuses.set(node.id, TELLING.find((status) => all.includes(status)) ?? none);
      captions.set(node.id, tally(all));
      continue;
    }
    const own = member(nodes, node.id);
    if (!own) continue;
    statuses.set(node.id, wholeStatus(own, member(nodes, node.id + RESULT)));
    if (node.routes && hasOutput(own)) fired.set(node.id, own.routes ?? []);
    const items = under(`${node.id}__item`);
    const count = hasEnded(own) ? plural(items.length, "call") : tally(items);
    captions.set(node.id, items.length ? [count, ...(hasEnded(own) ? [caption(own)] : [])].join(" · ") : caption(own));
  }
  for (const [id, text] of captions) if (!text) captions.delete(id);
  return { statuses, fired, captions };
}
