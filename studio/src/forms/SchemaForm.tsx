/** Forms from JSON Schemas. What a schema does not describe, or a value that does not fit it, is edited as JSON. */

import "./forms.css";
import { Plus, X } from "lucide-react";
import type { Schema } from "../api/types";
import { entries, fromEntries, isObject, type JsonObject, member, stringify, withMember } from "../json/lossless";
import { Button, Field, IconButton } from "../ui";
import { FormatInput, hasFormatInput } from "./FormatInput";
import { ChoiceInput, JsonInput, NumberInput, TextInput, type ValueProps } from "./inputs";
import { type Fault, faultsIn, hasType, humane, type Property, propertiesOf, resolved } from "./schema";

interface FormProps {
  schema: Schema;
  /** The document that `$ref` points into. By default `schema`. */
  root?: Schema;
  value: JsonObject;
  onChange: (value: JsonObject) => void;
  /** Show just these properties, as for one page of a form. */
  only?: string[];
  /** Whether the browser holds the form back until the required fields are filled. */
  demanding?: boolean;
  /** What the server refused, to be shown beside the fields. */
  faults?: Fault[];
}

/** A field for each property of an object, and one for each member that the schema does not name. */
export function SchemaForm({ schema, root = schema, value, onChange, only, demanding = true, faults }: FormProps) {
  const named = propertiesOf(resolved(schema, root), root);
  const others = entries(value)
    .filter(([name]) => !named.some((one) => one.name === name))
    .map(([name]): Property => ({ name, label: name, required: false, schema: {} }));
  const shown = only ? only.flatMap((name) => named.find((one) => one.name === name) ?? []) : [...named, ...others];
  return (
    <div className="stack">
      {shown.map(({ name, label, required, schema: own }) => (
        <Field
          key={name}
          label={label}
          hint={own.description}
          error={problemsOf(faultsIn(faults, name), own, member(value, name))}
          aside={!required && <span className="field-hint">Optional</span>}
        >
          {(control) => (
            <ValueInput
              {...control}
              schema={own}
              root={root}
              required={required && demanding}
              faults={faultsIn(faults, name)}
              value={member(value, name)}
              onChange={(next) => onChange(withMember(value, name, next))}
            />
          )}
        </Field>
      ))}
    </div>
  );
}

/** The faults that no field further in shows. Those of a list's items say which item. */
function problemsOf(faults: Fault[], schema: Schema, value: unknown): string {
  const nested = isObject(value) && isObject(schema.properties);
  const place = (step: string | number) => (typeof step === "number" ? `Item ${step + 1}` : humane(step));
  return faults
    .filter(({ path }) => !(nested && path.length))
    .map(({ path, problem }) => [...path.map(place), problem].join(": "))
    .join("; ");
}

/** The defaults that a schema gives its top-level properties. */
export function defaultsOf(schema: Schema): JsonObject {
  const given = propertiesOf(resolved(schema, schema), schema).filter((one) => one.schema.default != null);
  return fromEntries(given.map((one) => [one.name, one.schema.default]));
}

interface InputProps extends ValueProps {
  schema: Schema;
  root: Schema;
  faults?: Fault[];
}

/** The control that suits one value. */
export function ValueInput({ schema: given, root, faults, ...props }: InputProps) {
  const schema = resolved(given, root);
  const { value } = props;
  if (schema.default != null)
    props.placeholder ??= typeof schema.default === "string" ? schema.default : stringify(schema.default);
  if (Array.isArray(schema.enum)) return <ChoiceInput {...props} choices={schema.enum} />;
  if (value != null && !hasType(value, schema.type)) return <JsonInput {...props} />;
  switch (schema.type) {
    case "string":
      return hasFormatInput(schema.format, value) ? (
        <FormatInput {...props} format={schema.format} />
      ) : (
        <TextInput {...props} />
      );
    case "boolean":
      return (
        <ChoiceInput
          {...props}
          choices={[true, false]}
          placeholder={schema.default == null ? "" : `Default: ${schema.default ? "yes" : "no"}`}
        />
      );
    case "integer":
    case "number":
      return <NumberInput {...props} integer={schema.type === "integer"} />;
    case "array":
      return isObject(schema.items) ? (
        <ListInput {...props} schema={schema.items} root={root} />
      ) : (
        <JsonInput {...props} />
      );
    case "object":
    case undefined:
      return isObject(schema.properties) && (value == null || isObject(value)) ? (
        <ObjectInput {...props} schema={schema} root={root} faults={faults} />
      ) : (
        <JsonInput {...props} />
      );
    default:
      return <JsonInput {...props} />;
  }
}

/** An optional object opens on request, which also keeps a schema that refers to itself finite. */
function ObjectInput({ schema, root, faults, value, onChange, required, ...control }: InputProps) {
  return (
    <fieldset
      className={value == null ? "field" : "nested"}
      aria-labelledby={control["aria-labelledby"]}
      aria-label={control["aria-label"]}
    >
      {value == null ? (
        <Button small icon={Plus} onClick={() => onChange({})}>
          Fill in
        </Button>
      ) : (
        <>
          <SchemaForm schema={schema} root={root} value={value as JsonObject} onChange={onChange} faults={faults} />
          {!required && <IconButton small icon={X} label="Clear" onClick={() => onChange(undefined)} />}
        </>
      )}
    </fieldset>
  );
}

function ListInput({ schema, root, value, onChange, required, ...control }: InputProps) {
  const items = Array.isArray(value) ? value : [];
  const { type } = resolved(schema, root);
  const blank = type === "string" ? "" : type === "object" ? {} : null;
  const change = (next: unknown[]) => onChange(next.length || required ? next : undefined);
  return (
    <fieldset
      className="field list-input"
      aria-labelledby={control["aria-labelledby"]}
      aria-label={control["aria-label"]}
    >
      {items.map((item, at) => (
        <div key={at} className="row">
          <div className="grow">
            <ValueInput
              aria-label={`Item ${at + 1}`}
              required={type === "object"}
              schema={schema}
              root={root}
              value={item ?? undefined}
              onChange={(next) => change(items.with(at, next ?? blank))}
            />
          </div>
          <IconButton icon={X} label={`Remove item ${at + 1}`} onClick={() => change(items.toSpliced(at, 1))} />
        </div>
      ))}
      <Button small icon={Plus} onClick={() => change([...items, blank])}>
        Add item
      </Button>
    </fieldset>
  );
}
