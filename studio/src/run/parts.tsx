/** The pieces that the inspector's sections are made of. */

import { type ReactNode, useId } from "react";
import { Link } from "react-router";
import { toolLabel } from "../api/flows";
import type { Api } from "../api/types";
import { Note, StatusBadge, type Tone } from "../ui";
import { LongText } from "../values/Text";
import { useShown } from "./context";
import { runLink } from "./places";
import { elapsed, errorKind, shortId } from "./words";

export function Section({ title, children }: { title: string; children: ReactNode }) {
  const id = useId();
  return (
    <section className="run-section" aria-labelledby={id}>
      <h3 id={id}>{title}</h3>
      {children}
    </section>
  );
}

interface FailureProps {
  error: { kind?: unknown; message?: unknown; traceback?: unknown };
  /** Goes before the kind. */
  lead?: string;
  tone?: Tone;
  children?: ReactNode;
}

export function Failure({ error, lead, tone = "danger", children }: FailureProps) {
  return (
    <Note tone={tone}>
      <strong>{lead ? `${lead}: ${errorKind(error.kind).toLowerCase()}` : errorKind(error.kind)}</strong>
      <p>
        <LongText text={String(error.message)} />
      </p>
      {typeof error.traceback === "string" && (
        <details>
          <summary>Traceback</summary>
          <pre className="run-traceback">{error.traceback}</pre>
        </details>
      )}
      {children}
    </Note>
  );
}

export function NodeLink({ id, path, children }: { id: string; path?: string; children?: ReactNode }) {
  const { run, path: chosen } = useShown();
  return (
    <Link replace className="run-node-link" to={runLink(run.id, id, path ?? chosen)}>
      {children ?? id}
    </Link>
  );
}

export function ChildRun({
  run,
}: {
  run: Pick<Api["RunSummary"], "id" | "flow" | "status" | "created_at" | "ended_at">;
}) {
  const { tools } = useShown();
  return (
    <Link className="run-line" to={runLink(run.id)}>
      <span className="truncate">{toolLabel(run.flow, tools)}</span>
      <code className="muted grow">{shortId(run.id)}</code>
      <span className="field-hint">{elapsed(run.created_at, run.ended_at)}</span>
      <StatusBadge status={run.status} />
    </Link>
  );
}
