/** What a run did to its states: for one node, for the whole run, and in the timeline. */

import { Database } from "lucide-react";
import { useState } from "react";
import { GuardedLink } from "../app/Guarded";
import { recordLink, stateLink, subjectOf, subjectText } from "../states/subjects";
import { Badge, Button } from "../ui";
import { type Change, changeOf, isAboutState, MOST_RECORDED, opText } from "./changes";
import { useShown, type Visit } from "./context";
import { NodeLink, Section } from "./parts";
import { pathLabel, writtenId } from "./places";
import type { RunEvent } from "./types";

const AT_FIRST = 10;

export function NodeStateChanges({ node, path }: Visit) {
  // A scope is settled once for the whole run, and a loop's updates may carry an id that the engine made.
  const own = useShown().events.filter(
    (one) =>
      isAboutState(one) &&
      writtenId(one.node ?? "") === node.id &&
      (one.type === "binding_skipped" || one.path === path),
  );
  return <Changes events={own} />;
}

export function RunStateChanges() {
  return <Changes withNodes events={useShown().events.filter(isAboutState)} />;
}

function Changes({ events, withNodes }: { events: RunEvent[]; withNodes?: boolean }) {
  const [most, setMost] = useState(AT_FIRST);
  if (!events.length) return null;
  return (
    <Section title="State changes">
      <ul className="run-lines">
        {events.slice(0, most).map((event) => (
          <Entry key={event.id} event={event} withNode={withNodes} />
        ))}
      </ul>
      {events.length > most && (
        <Button small onClick={() => setMost(most * 5)}>
          Show more changes
        </Button>
      )}
    </Section>
  );
}

function Entry({ event, withNode }: { event: RunEvent; withNode?: boolean }) {
  const { state } = changeOf(event);
  return (
    <li className="run-change">
      <div className="row">
        <Database className="muted" />
        <GuardedLink className="run-node-link" to={stateLink(state)}>
          {state}
        </GuardedLink>
        {withNode && event.node && (
          <span className="field-hint run-change-by">
            <NodeLink id={writtenId(event.node)} path={event.path ?? ""} />
            {event.path && ` in ${pathLabel(event.path)}`}
          </span>
        )}
      </div>
      {event.type === "state_changed" ? (
        <ChangeDetails change={changeOf(event)} />
      ) : (
        <p className="muted">Out of scope: the binding was skipped in this run.</p>
      )}
    </li>
  );
}

export function ChangeDetails({ change }: { change: Change }) {
  const { state, subject: given, seq, applied, erased, ops, skipped } = change;
  const subject = subjectOf(given);
  const name = `${subject.kind} ${subject.key}`;
  return (
    <div className="run-ops">
      <p className="muted">
        {seq > 0 ? (
          <GuardedLink title={subjectText(subject)} to={recordLink(state, subject)}>
            {name}
          </GuardedLink>
        ) : (
          name
        )}
        {ops.length > 0 && ` · write ${seq}`}
      </p>
      {ops.map((op, at) => (
        <p key={at} className="mono">
          {opText(op)}
        </p>
      ))}
      {skipped.map((op, at) => (
        <p key={at}>
          <code className="muted">{opText(op, true)}</code> <Badge tone="warning">Skipped by its guard</Badge>
        </p>
      ))}
      {erased && <p className="muted">Not applied: the record was erased after this run had read it.</p>}
      {!applied && !erased && <p className="muted">Not applied again: the record has already seen this update's id.</p>}
      {applied && !ops.length && !skipped.length && <p className="muted">The update touched nothing.</p>}
      {Math.max(ops.length, skipped.length) >= MOST_RECORDED && (
        <p className="field-hint">A run lists only the first {MOST_RECORDED} ops of an update.</p>
      )}
    </div>
  );
}
