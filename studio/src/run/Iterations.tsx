/** Choosing among the iterations of a loop, a map or a looping router. */

import { ChevronLeft, ChevronRight, Repeat, X } from "lucide-react";
import { useState } from "react";
import { entries, member, stringify } from "../json/lossless";
import { Button, IconButton, Loaded, StatusBadge } from "../ui";
import { ValueView } from "../values/ValueView";
import { useShown } from "./context";
import { More, usePaged } from "./paging";
import { NodeLink, Section } from "./parts";
import { type Loop, pathAt, writtenId } from "./places";
import { iterationsAt, liveKey } from "./queries";
import type { Iteration } from "./types";
import { elapsed } from "./words";

const PAGE = 10;
const FILTERS: Iteration["status"][] = [
  "failed",
  "recovered",
  "succeeded",
  "waiting",
  "running",
  "pending",
  "cancelled",
];

function preview({ item, item_id, item_url }: Iteration): string {
  if (item_id != null) return String(item_id);
  if (item_url) return "A large item";
  return item == null ? "" : (typeof item === "string" ? item : stringify(item)).slice(0, 120);
}

interface Props {
  loop: Loop;
  /** The path of the iteration that the loop is in. */
  outer: string;
  /** Choosing an iteration shows this node in it. Otherwise the iteration opens in the list. */
  node?: string;
}

export function Iterations({ loop, outer, node }: Props) {
  const { run, events, path: chosen, show } = useShown();
  const [only, setOnly] = useState<Iteration["status"] | "">("");
  const list = usePaged(liveKey(run.id, "iterations", outer, loop.key, only), (cursor) =>
    iterationsAt(run.id, loop, outer, PAGE, cursor, only || undefined),
  );
  const under = pathAt({ key: loop.key, outer }, 0).slice(0, -1);
  const failure = events.find((event) => event.type === "node_failed" && event.path?.startsWith(under));
  return (
    <Section title={loop.route ? `Iterations of “${loop.route}”` : "Iterations"}>
      {failure?.node && (
        <NodeLink id={writtenId(failure.node)} path={failure.path ?? ""}>
          Go to the iteration that failed
        </NodeLink>
      )}
      <select
        aria-label="Status of iterations"
        value={only}
        onChange={(event) => setOnly(event.target.value as typeof only)}
      >
        <option value="">Any status</option>
        {FILTERS.map((status) => (
          <option key={status} value={status}>
            Only {status}
          </option>
        ))}
      </select>
      <Loaded query={list}>
        {(iterations) =>
          iterations.length ? (
            <ul className="run-lines">
              {iterations.map((iteration) => {
                const open = !node && `${chosen}/`.startsWith(`${iteration.path}/`);
                const status = member(iteration.nodes, node ?? "")?.status ?? iteration.status;
                return (
                  <li key={iteration.index}>
                    <button
                      type="button"
                      className="run-line"
                      aria-expanded={node ? undefined : open}
                      onClick={() => show(node ?? loop.node, open ? outer : iteration.path)}
                    >
                      <strong>#{iteration.index + 1}</strong>
                      <code className="muted grow truncate">{preview(iteration)}</code>
                      <StatusBadge status={status} />
                    </button>
                    {open && <Opened iteration={iteration} />}
                  </li>
                );
              })}
            </ul>
          ) : (
            <p className="muted">There are no {only} iterations.</p>
          )
        }
      </Loaded>
      <More list={list} noun="iterations" />
      {list.hasNextPage && (
        <Jump onJump={(index) => show(node ?? loop.node, pathAt({ key: loop.key, outer }, index))} />
      )}
    </Section>
  );
}

export function Item({ iteration: { item, item_url } }: { iteration: Iteration }) {
  return (item != null || item_url) && <ValueView label="Item" value={item} url={item_url} />;
}

function Opened({ iteration }: { iteration: Iteration }) {
  const nodes = entries(iteration.nodes).filter(([id]) => id === writtenId(id));
  return (
    <div className="run-opened">
      <Item iteration={iteration} />
      {nodes.map(([id, own]) => (
        <div key={id} className="row">
          <span className="grow">
            <NodeLink id={id} path={iteration.path} />
          </span>
          {own.started_at && <span className="field-hint">{elapsed(own.started_at, own.ended_at)}</span>}
          <StatusBadge status={own.status} />
        </div>
      ))}
    </div>
  );
}

function Jump({ onJump }: { onJump: (index: number) => void }) {
  const [number, setNumber] = useState("");
  return (
    <form
      className="row"
      onSubmit={(event) => {
        event.preventDefault();
        onJump(Number(number) - 1);
      }}
    >
      <input
        type="number"
        min={1}
        max={1_000_000}
        required
        aria-label="Number of an iteration"
        placeholder="Number of an iteration"
        value={number}
        onChange={(event) => setNumber(event.target.value)}
      />
      <Button type="submit">Go</Button>
    </form>
  );
}

/** Above the canvas: which iteration the nodes in bodies show. */
export function IterationBar({ selected }: { selected?: string }) {
  const { chosen, show } = useShown();
  if (!chosen.length) return null;
  return (
    <nav className="run-chosen" aria-label="Chosen iteration">
      <Repeat />
      <span className="muted">Showing</span>
      {chosen.map((step) => {
        const id = writtenId(step.key);
        return (
          <span key={step.key} className="run-chip">
            <IconButton
              small
              icon={ChevronLeft}
              label={`Previous iteration of ${id}`}
              disabled={!step.index}
              onClick={() => show(selected, pathAt(step, step.index - 1))}
            />
            <span>
              {id} #{step.index + 1}
              {step.iteration === null && " (none)"}
            </span>
            <IconButton
              small
              icon={ChevronRight}
              label={`Next iteration of ${id}`}
              disabled={step.last}
              onClick={() => show(selected, pathAt(step, step.index + 1))}
            />
          </span>
        );
      })}
      <span className="grow" />
      <Button small tone="quiet" icon={X} onClick={() => show(selected, "")}>
        Show all iterations
      </Button>
    </nav>
  );
}
