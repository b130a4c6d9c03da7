import { useCallback, useMemo } from "react";
import { Link } from "react-router";
import { cache } from "../api/cache";
import { toolLabel, useTools } from "../api/flows";
import { patched } from "../flow/edits";
import { NumberInput } from "../forms/inputs";
import { JqField } from "../jq/JqField";
import { Check, ErrorNote, Field, Note } from "../ui";
import { APOLOGY, LONGEST_SETTLE, type Route } from "./document";
import { inputMisfit, turnEnvelope } from "./envelopes";
import { Section } from "./parts";
import type { ProviderName } from "./providers";
import { resultEnvelope } from "./result";

interface Props {
  channel: string;
  provider: ProviderName;
  value: Route;
  onChange: (value: Route) => void;
  faults: Map<string, string>;
}

export function RouteFields({ channel, provider, value, onChange, faults }: Props) {
  const { data: tools, error, refetch } = useTools();
  const { flow } = value;
  const chosen = tools?.get(flow ?? "");
  const offered = [...(tools?.values() ?? [])]
    .filter((one) => one.source === "flow" && !one.hidden)
    .map((one) => one.name);
  const turn = useMemo(() => turnEnvelope(channel || "channel", provider), [channel, provider]);
  const result = useCallback(
    () =>
      cache.fetchQuery({
        queryKey: ["tools", "result", chosen?.name],
        queryFn: () => resultEnvelope(chosen),
        staleTime: 10_000,
      }),
    [chosen],
  );
  const change = (changes: Route) => onChange(patched(value, changes));
  const setJq = (slot: "payload_expr" | "reply_expr") => (jq: unknown) =>
    change({ [slot]: typeof jq === "string" ? jq : undefined });
  const misfit = !value.payload_expr && inputMisfit(chosen?.input_schema);
  const settle = Number(value.settle_seconds ?? 0);
  return (
    <Section title="Route" about="A message that answers no open ask starts a run of this flow.">
      <ErrorNote error={error} onRetry={refetch} />
      <Field
        label="Flow"
        hint={flow ? chosen?.description : "Without a flow, messages only answer asks."}
        error={faults.get("route.flow") ?? (flow && tools && !chosen && "This flow no longer exists. Choose another.")}
        aside={
          chosen && (
            <Link className="channels-aside" to={`/flows/${chosen.name}`}>
              Open flow
            </Link>
          )
        }
      >
        {(control) => (
          <select
            {...control}
            value={flow ?? ""}
            onChange={(event) => change({ flow: event.target.value || undefined })}
          >
            <option value="">No flow</option>
            {(flow && !offered.includes(flow) ? [flow, ...offered] : offered).map((name) => (
              <option key={name} value={name}>
                {toolLabel(name, tools)}
              </option>
            ))}
          </select>
        )}
      </Field>
      {misfit && (
        <Note tone="warning">This flow {misfit}. Map the input below, or every turn will be a dead letter.</Note>
      )}
      {flow && (
        <>
          <JqField
            label="Input of the run"
            value={value.payload_expr}
            onChange={setJq("payload_expr")}
            envelope={turn}
            placeholder="{message, sender, turn}"
            error={faults.get("route.payload_expr")}
            hint={
              <>
                <code>payload_expr</code> maps the turn to other input. Keep <code>turn</code> in it if the flow sends
                or asks.
              </>
            }
          />
          <JqField
            label="Reply"
            value={value.reply_expr}
            onChange={setJq("reply_expr")}
            envelope={result}
            placeholder="The result, if it is text"
            error={faults.get("route.reply_expr")}
            hint={
              <>
                <code>reply_expr</code> maps the run's result to text, or to the arguments of <code>send</code>. Null
                sends nothing.
              </>
            }
          />
          <Field
            label="Settle window"
            hint="One person's messages that follow each other this closely become one turn."
            error={(settle < 0 || settle > LONGEST_SETTLE) && `Give 0 to ${LONGEST_SETTLE} seconds.`}
          >
            {(control) => (
              <div className="channels-seconds">
                <NumberInput
                  {...control}
                  placeholder="0"
                  value={value.settle_seconds}
                  onChange={(next) => change({ settle_seconds: next as Route["settle_seconds"] })}
                />
                <span className="muted">seconds</span>
              </div>
            )}
          </Field>
          <Check
            label="Tell the person when a turn fails"
            checked={value.failure_message !== null}
            onChange={(on) => change({ failure_message: on ? undefined : null })}
          />
          {value.failure_message !== null && (
            <Field
              label="Failure message"
              hint="It is not sent if the flow's own error handler wrote to the person."
              error={faults.get("route.failure_message")}
            >
              {(control) => (
                <textarea
                  {...control}
                  rows={2}
                  maxLength={2000}
                  placeholder={APOLOGY}
                  value={value.failure_message ?? ""}
                  onChange={(event) => change({ failure_message: event.target.value || undefined })}
                />
              )}
            </Field>
          )}
        </>
      )}
    </Section>
  );
}
