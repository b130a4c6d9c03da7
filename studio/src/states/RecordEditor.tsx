/** The forms that write a whole record. */

import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { Navigate } from "react-router";
import { refresh } from "../api/cache";
import { unlessStale } from "../api/stale";
import type { Schema } from "../api/types";
import { JsonInput } from "../forms/inputs";
import { defaultsOf, SchemaForm } from "../forms/SchemaForm";
import { propertiesOf, resolved } from "../forms/schema";
import { isObject, type JsonObject, stringify } from "../json/lossless";
import { Button, Segmented } from "../ui";
import { toast } from "../ui/toast";
import { Card, Refusal, Unsaved, useView } from "./parts";
import { fetchRecord, putRecord, type State, type StoredRecord } from "./requests";
import { SubjectFields } from "./SubjectFields";
import { subjectOf, subjectText } from "./subjects";

/** The characters of JSON beyond which a form would have too many fields. */
const MOST_FOR_A_FORM = 20_000;

export function NewRecord({ state }: { state: State }) {
  const { link, change } = useView();
  const [subject, setSubject] = useState(subjectOf({ target_kind: "tool", kind: state.default_subject_kind }));
  const [created, setCreated] = useState<string>();
  async function create(data: JsonObject) {
    await unlessStale(
      putRecord(state.name, subject, data, 0),
      () => "This subject already has a record. Choose another key, or open that record and edit it.",
    );
    toast("Created the record.", "success");
    setCreated(subjectText(subject));
  }
  if (created) return <Navigate replace to={link({ new: "", record: created })} />;
  return (
    <Card title="New record">
      <DocumentForm
        schema={state.effective_schema}
        start={defaultsOf(state.effective_schema)}
        action="Create"
        onSave={create}
        onCancel={() => change({ new: "" })}
      >
        <SubjectFields state={state} value={subject} onChange={setSubject} />
      </DocumentForm>
    </Card>
  );
}

export function EditRecord({ state, record, onClose }: { state: State; record: StoredRecord; onClose: () => void }) {
  const [opened] = useState(record);
  const known = useRef(record.seq);
  const subject = subjectOf(opened.subject);
  async function current() {
    const now = await fetchRecord(state.name, subject);
    if (!now || subjectText(subjectOf(now.subject)) !== subjectText(subject))
      throw new Error("The record has been erased or folded since you began, so nothing was saved.");
    return now;
  }
  async function save(data: JsonObject) {
    // The record that this one was folded into can have the same `seq`.
    await current();
    await unlessStale(putRecord(state.name, subject, data, known.current), async () => {
      known.current = (await current()).seq;
      void refresh("states");
      return "The record has been written since you began: see its audit trail. Save again to replace that.";
    });
    await refresh("states");
    toast("Saved the record.", "success");
    onClose();
  }
  return (
    <DocumentForm schema={state.effective_schema} start={opened.data} action="Save" onSave={save} onCancel={onClose} />
  );
}

interface Props {
  schema: Schema;
  start: JsonObject;
  action: string;
  onSave: (data: JsonObject) => Promise<void>;
  onCancel: () => void;
  children?: ReactNode;
}

function DocumentForm({ schema, start, action, onSave, onCancel, children }: Props) {
  const form = useRef<HTMLFormElement>(null);
  const [edited, setEdited] = useState<JsonObject>();
  const hasFields = propertiesOf(resolved(schema, schema), schema).length > 0;
  const [face, setFace] = useState(() => (hasFields && stringify(start).length < MOST_FOR_A_FORM ? "form" : "json"));
  const data = edited ?? start;
  const saving = useMutation({ mutationFn: () => onSave(data) });
  useEffect(() => form.current?.querySelector<HTMLElement>("input:not([type=radio]), select, textarea")?.focus(), []);

  function typed(next: unknown) {
    if (!isObject(next)) throw new Error("A record is a JSON object.");
    setEdited(next);
  }
  /** Text that is no value yet would be lost with its field. */
  function turn(next: string) {
    const faulty = form.current?.querySelector<HTMLInputElement>("[aria-invalid=true]");
    if (faulty) faulty.reportValidity();
    else setFace(next);
  }
  return (
    <>
      <form
        ref={form}
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (!saving.isPending) saving.mutate();
        }}
      >
        {children}
        <div className="row">
          <h3 className="grow">Document</h3>
          {hasFields && (
            <Segmented label="Edit as" options={{ form: "Form", json: "JSON" }} value={face} onChange={turn} />
          )}
        </div>
        {face === "form" ? (
          <SchemaForm schema={schema} value={data} onChange={setEdited} demanding={false} />
        ) : (
          <JsonInput aria-label="Document" style={{ minHeight: 120 }} value={data} onChange={typed} />
        )}
        <Refusal error={saving.error} />
        <div className="row">
          <Button type="submit" tone="primary" busy={saving.isPending}>
            {action}
          </Button>
          <Button onClick={onCancel}>Cancel</Button>
          <span className="field-hint">This writes the whole document, whatever the templates' regimes say.</span>
        </div>
      </form>
      {edited && <Unsaved />}
    </>
  );
}
