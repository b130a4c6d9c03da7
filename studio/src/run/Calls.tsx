/** An agent's or router's conversation: its model calls, and the tool calls that the model made. */

import { Bot, Undo2, Wrench } from "lucide-react";
import { api } from "../api/client";
import { toolLabel } from "../api/flows";
import type { Api } from "../api/types";
import { handlersOf } from "../flow/graph";
import { parse } from "../json/lossless";
import { Badge, ErrorNote } from "../ui";
import { LongText } from "../values/Text";
import { ValueView } from "../values/ValueView";
import { useShown, type Visit } from "./context";
import { usePaged } from "./paging";
import { Section } from "./parts";
import { liveKey } from "./queries";
import { toolOf } from "./schemas";
import { elapsed, hasUsage, spent } from "./words";

const MARKS = { model: Bot, tool: Wrench, correction: Undo2 };

/** Why a reply cannot be used, by its `finish_reason`. */
const UNFINISHED: Record<string, string> = {
  length: "Cut off",
  context_window: "Context full",
  refusal: "Refused",
  content_filter: "Filtered",
  interrupted: "Interrupted",
  error: "Failed",
};

interface Message {
  text?: string;
  calls?: { id: string; name: string; arguments: string }[];
  content?: string;
  failed?: boolean;
  finish_reason?: string | null;
}

/** Models write JSON as text, which need not be valid. */
function read(text: string): unknown {
  try {
    return parse(text);
  } catch {
    return text;
  }
}

/** The API adds up only for top-level nodes. One unknown price makes the sum unknown. */
function total(parts: Api["Usage"][]): Api["Usage"] {
  const sum = (key: keyof Api["Usage"]) => parts.reduce((found, part) => found + Number(part[key] ?? 0), 0);
  const cost_usd = parts.some((part) => part.cost_usd == null) ? null : sum("cost_usd");
  return { input_tokens: sum("input_tokens"), output_tokens: sum("output_tokens"), cost_usd };
}

export function Calls({ node, own, path, isCall }: Visit) {
  const calls = toolOf(node) === "agent" || handlersOf(node).some(([, handler]) => handler.tool === "agent");
  return calls && own.started_at && (isCall || node.type !== "map") && <Conversation node={node.id} path={path} />;
}

function Conversation({ node, path }: { node: string; path: string }) {
  const { id } = useShown().run;
  const list = usePaged(liveKey(id, "calls", node, path), (cursor) =>
    api.GET("/api/runs/{id}/calls", { params: { path: { id }, query: { node, path, limit: 1000, cursor } } }),
  );
  const { error } = list;
  const calls = list.data ?? [];
  if (!calls.length) return <ErrorNote error={error} onRetry={list.refetch} />;
  const used = total(calls.map((call) => call.usage));
  return (
    <Section title="Model and tool calls">
      {path && hasUsage(used) && <p className="muted">In this iteration: {spent(used)}</p>}
      <div className="run-lines">
        {calls.map((call) => (
          <Call key={call.id} call={call} />
        ))}
      </div>
    </Section>
  );
}

function Call({ call }: { call: Api["Call"] }) {
  const { tools } = useShown();
  const Mark = MARKS[call.kind];
  const { text, calls = [], content, failed, finish_reason }: Message = call.message ?? {};
  const problem = failed ? "Failed" : UNFINISHED[finish_reason ?? ""];
  const name = call.kind === "tool" ? toolLabel(call.name ?? "", tools) : (call.name ?? "Correction");
  return (
    <details>
      <summary className="run-line">
        <Mark className="muted" aria-label={call.kind} role="img" />
        <span className="grow truncate" title={name}>
          {name}
        </span>
        {problem && <Badge tone="danger">{problem}</Badge>}
        {finish_reason === "paused" && <Badge>Paused</Badge>}
        {call.reused && <Badge>Reused</Badge>}
        <span className="field-hint">
          {hasUsage(call.usage) && `${spent(call.usage)} · `}
          {elapsed(call.started_at, call.ended_at)}
        </span>
      </summary>
      <div className="run-opened">
        {!call.message && <p className="muted">This message is too large to show.</p>}
        {text && (
          <p className="value-text">
            <LongText text={text} />
          </p>
        )}
        {calls.map((one) => (
          <ValueView key={one.id} label={`Calls ${toolLabel(one.name, tools)}`} value={read(one.arguments)} />
        ))}
        {content !== undefined && <ValueView label="Sent back to the model" value={read(content)} />}
      </div>
    </details>
  );
}
