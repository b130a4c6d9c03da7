import { useState } from "react";
import { refresh } from "../api/cache";
import { api, call } from "../api/client";
import { ifMatch, unlessStale } from "../api/stale";
import type { Api, Schema } from "../api/types";
import { patched } from "../flow/edits";
import { JsonInput } from "../forms/inputs";
import { SchemaForm, ValueInput } from "../forms/SchemaForm";
import { humane, propertiesOf, resolved } from "../forms/schema";
import { entries, isObject, type JsonObject, member, withMember } from "../json/lossless";
import { Field } from "../ui";
import { toast } from "../ui/toast";
import { FormDialog } from "./parts";
import { fetchState, type State } from "./requests";
import { readPath, typedPath } from "./subjects";

interface Props {
  state: State;
  choices: Api["NamedTemplate"][];
  /** The attachment to change, which is of the only choice. */
  current?: Api["Attachment"];
  onClose: () => void;
}

export function AttachDialog({ state, choices, current, onClose }: Props) {
  const [chosen, setChosen] = useState(choices[0]);
  const [typed, setTyped] = useState(current && typedPath(current.path));
  const [body, setBody] = useState(current ?? { path: [] });
  const [etag, setEtag] = useState(state.etag);
  if (!chosen) return null;
  const { name, template } = chosen;
  const path = typed ?? name;
  const parameters = entries(template.parameters ?? {});

  function choose(next: string) {
    setChosen(choices.find((one) => one.name === next));
    setBody({ path: [] });
  }
  async function attach() {
    const params = { path: { name: state.name, template: name }, header: ifMatch(etag) };
    const sent = { params, body: { ...body, path: readPath(path) } };
    await unlessStale(call(api.PUT("/api/states/{name}/attachments/{template}", sent)), async () => {
      setEtag((await fetchState(state.name))?.etag ?? etag);
      return "Someone changed this state while you edited, so nothing was saved. Try again to go ahead anyway.";
    });
    await refresh("states");
    toast(current ? "Saved the attachment." : `Attached ${name}.`, "success");
    onClose();
  }
  const pathHint = current
    ? "Keys between slashes. Changing it does not move what the records hold."
    : "Where it goes in each record, as keys between slashes. Leave it empty for the whole record.";
  return (
    <FormDialog
      title={current ? `Change how ${name} is attached` : "Attach a template"}
      action={current ? "Save" : "Attach"}
      onSubmit={attach}
      onClose={onClose}
    >
      {!current && (
        <Field label="Template" hint={template.description}>
          {(control) => (
            <select {...control} value={name} onChange={({ target }) => choose(target.value)}>
              {choices.map((one) => (
                <option key={one.name}>{one.name}</option>
              ))}
            </select>
          )}
        </Field>
      )}
      <Field label="Path" hint={pathHint}>
        {(control) => (
          <input {...control} className="mono" value={path} onChange={({ target }) => setTyped(target.value)} />
        )}
      </Field>
      {parameters.length > 0 && <h3>Parameters</h3>}
      {parameters.map(([key, { schema, default: usual }]) => (
        <Field
          key={`${name} ${key}`}
          label={humane(key)}
          hint={(schema as Schema).description}
          aside={usual !== undefined && <span className="field-hint">Optional</span>}
        >
          {(control) => (
            <ValueInput
              {...control}
              schema={usual === undefined ? schema : { ...schema, default: usual }}
              root={schema}
              required={usual === undefined}
              value={member(body.parameters, key)}
              onChange={(next) => setBody(patched(body, { parameters: withMember(body.parameters ?? {}, key, next) }))}
            />
          )}
        </Field>
      ))}
      {template.declarations && (
        <Declarations
          key={name}
          {...template.declarations}
          value={body.declarations ?? {}}
          onChange={(declarations) => setBody(patched(body, { declarations }))}
        />
      )}
    </FormDialog>
  );
}

type DeclarationsProps = Api["Declarations"] & { value: JsonObject; onChange: (value: JsonObject) => void };

function Declarations({ schema, check, value, onChange }: DeclarationsProps) {
  function typed(next: unknown) {
    if (!isObject(next)) throw new Error("Write an object.");
    onChange(next);
  }
  return (
    <>
      <h3>Declarations</h3>
      {propertiesOf(resolved(schema, schema), schema).length ? (
        <SchemaForm schema={schema} value={value} onChange={onChange} />
      ) : (
        <JsonInput aria-label="Declarations" value={value} onChange={typed} />
      )}
      {check && (
        <p className="field-hint">
          They must pass <code>{check}</code>
        </p>
      )}
    </>
  );
}
