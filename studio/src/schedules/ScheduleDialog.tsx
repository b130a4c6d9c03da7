import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useId, useState } from "react";
import { refresh } from "../api/cache";
import { api, call } from "../api/client";
import { fetchFlow } from "../api/flows";
import { ABSENT, changedMeanwhile, unlessStale } from "../api/stale";
import { JsonInput } from "../forms/inputs";
import { SchemaForm } from "../forms/SchemaForm";
import { propertiesOf, resolved } from "../forms/schema";
import { isObject } from "../json/lossless";
import { Button, Check, Dialog, ErrorNote, Field, Loaded, Note, Segmented } from "../ui";
import { documentOf, fetchSchedule, PRESETS, type Schedule, saveSchedule } from "./schedules";
import { Ticks } from "./Ticks";

const ZONES = [...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])];
const TYPING_PAUSE = 250;

interface Props {
  flow: string;
  /** Without one, it makes a new schedule. */
  schedule?: Schedule;
  onClose: () => void;
}

export function ScheduleDialog({ flow, schedule, onClose }: Props) {
  const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const [name, setName] = useState(schedule?.name ?? "");
  const [draft, setDraft] = useState(
    schedule ? documentOf(schedule) : { flow, cron: "0 9 * * *", timezone: here, input: {}, enabled: true },
  );
  const [input, setInput] = useState<unknown>(draft.input);
  const [etag, setEtag] = useState(schedule?.etag);
  const zones = useId();
  const saving = useMutation({
    mutationFn() {
      const checked = input ?? {};
      if (!isObject(checked)) throw new Error("The input must be a JSON object.");
      return unlessStale(saveSchedule(name.trim(), { ...draft, input: checked }, etag), async () => {
        const now = await fetchSchedule(name);
        setEtag(now?.etag ?? ABSENT);
        void refresh("schedules");
        return changedMeanwhile("schedule", now !== null);
      });
    },
    onSuccess: onClose,
  });
  const typed = (key: "cron" | "timezone") => ({
    value: draft[key],
    required: true,
    spellCheck: false,
    autoComplete: "off",
    onChange: ({ target }: { target: { value: string } }) => setDraft({ ...draft, [key]: target.value }),
  });
  return (
    <Dialog
      title={schedule ? `Edit ${schedule.name}` : "New schedule"}
      onClose={onClose}
      onSubmit={() => saving.isPending || saving.mutate()}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" tone="primary" busy={saving.isPending}>
            Save
          </Button>
        </>
      }
    >
      {!schedule && (
        <Field label="Name" hint="Letters, digits, _ and -. Its runs carry it as the label “schedule”.">
          {(control) => (
            <input
              {...control}
              required
              maxLength={64}
              pattern="\s*[A-Za-z_][\w\-]*\s*"
              value={name}
              onChange={({ target }) => setName(target.value)}
            />
          )}
        </Field>
      )}
      <div className="schedules-pair">
        <Field label="Repeat">
          {(control) => (
            <select
              {...control}
              value={PRESETS.has(draft.cron) ? draft.cron : ""}
              onChange={({ target }) => setDraft({ ...draft, cron: target.value })}
            >
              {[...PRESETS].map(([cron, label]) => (
                <option key={cron} value={cron}>
                  {label}
                </option>
              ))}
              <option value="">Custom</option>
            </select>
          )}
        </Field>
        <Field label="Time zone">{(control) => <input {...control} {...typed("timezone")} list={zones} />}</Field>
      </div>
      <datalist id={zones}>
        {ZONES.map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
      <Field label="Cron" hint="Minute, hour, day of the month, month, day of the week.">
        {(control) => <input {...control} {...typed("cron")} className="mono" />}
      </Field>
      <Preview cron={useRested(draft.cron)} timezone={useRested(draft.timezone)} />
      <Input flow={flow} value={input} onChange={setInput} />
      <Check label="Enabled" checked={draft.enabled} onChange={(enabled) => setDraft({ ...draft, enabled })} />
      <ErrorNote error={saving.error} />
    </Dialog>
  );
}

function useRested(text: string): string {
  const [rested, setRested] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setRested(text), TYPING_PAUSE);
    return () => clearTimeout(timer);
  }, [text]);
  return rested;
}

function Preview(query: { cron: string; timezone: string }) {
  const { data, error } = useQuery({
    queryKey: ["cron", query],
    queryFn: async () => ({ ...query, ...(await call(api.GET("/api/cron", { params: { query } }))) }),
    placeholderData: keepPreviousData,
  });
  return (
    <div className="schedules-preview" aria-live="polite">
      {error ? (
        <Note tone="warning">{error.message}</Note>
      ) : (
        data && (
          <>
            <strong>{data.description}</strong>
            <Ticks ticks={data.next_ticks.slice(0, 3)} timezone={data.timezone} />
          </>
        )
      )}
    </div>
  );
}

function Input({ flow, value, onChange }: { flow: string; value: unknown; onChange: (value: unknown) => void }) {
  const saved = useQuery({ queryKey: ["flows", "scheduled", flow], queryFn: () => fetchFlow(flow) });
  const [face, setFace] = useState<"form" | "json">("form");
  return (
    <Loaded query={saved}>
      {({ doc }) => {
        const schema = doc.input_schema ?? {};
        const given = value ?? {};
        const hasForm = propertiesOf(resolved(schema, schema), schema).length > 0;
        // Text that is no value yet would be lost with its control.
        const turn = (next: typeof face) => document.querySelector("dialog [aria-invalid=true]") || setFace(next);
        return (
          <>
            {hasForm && (
              <Segmented
                label="Edit the input as"
                options={{ form: "Form", json: "JSON" }}
                value={face}
                onChange={turn}
              />
            )}
            {hasForm && face === "form" && isObject(given) ? (
              <SchemaForm schema={schema} value={given} onChange={onChange} />
            ) : (
              <Field label="Input" hint="A JSON object, given to each run.">
                {(control) => <JsonInput {...control} value={value} onChange={onChange} />}
              </Field>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
