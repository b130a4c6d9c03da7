/** The controls for each format of ask. They sit in a form whose submission sends the draft. */

import { ArrowLeft, ArrowRight, Check, ExternalLink, X } from "lucide-react";
import { type FormEvent, type MouseEvent, type ReactNode, useId, useState } from "react";
import type { Api } from "../api/types";
import { JsonInput, TextInput } from "../forms/inputs";
import { defaultsOf, SchemaForm } from "../forms/SchemaForm";
import { type Fault, propertiesOf, resolved } from "../forms/schema";
import { isObject } from "../json/lossless";
import { Button, Field } from "../ui";
import { WebLink } from "../values/Text";

export type Ask = Api["Ask"];

export interface AnswerProps {
  ask: Ask;
  /** What has been typed, or `undefined`. */
  draft: unknown;
  onDraft: (draft: unknown) => void;
  onSend: (answer: unknown) => void;
  busy: boolean;
  /** What was wrong with the last answer to a form. */
  faults?: Fault[];
}

function Form({ onSubmit, children }: { onSubmit: () => void; children: ReactNode }) {
  const submitted = (event: FormEvent) => {
    event.preventDefault();
    onSubmit();
  };
  return (
    <form className="stack inbox-form" onSubmit={submitted}>
      {children}
    </form>
  );
}

function Send({ busy }: { busy: boolean }) {
  return (
    <Button type="submit" tone="primary" busy={busy}>
      Send answer
    </Button>
  );
}

function ConfirmAnswer({ onSend, busy }: AnswerProps) {
  // The next ask moves up into this one's place, where the second click of a double click would answer it.
  const send = (answer: boolean) => (event: MouseEvent) => event.detail < 2 && onSend(answer);
  return (
    <div className="row">
      <Button tone="primary" icon={Check} disabled={busy} onClick={send(true)}>
        Yes
      </Button>
      <Button icon={X} disabled={busy} onClick={send(false)}>
        No
      </Button>
    </div>
  );
}

function TextAnswer({ ask, draft, onDraft, onSend, busy }: AnswerProps) {
  return (
    <Form onSubmit={() => onSend(draft)}>
      {ask.options && (
        <fieldset className="inbox-suggestions" aria-label="Suggestions">
          {ask.options.map((option) => (
            <Button key={option} small aria-pressed={draft === option} onClick={() => onDraft(option)}>
              {option}
            </Button>
          ))}
        </fieldset>
      )}
      <div className="row inbox-reply">
        <TextInput aria-label="Answer" placeholder="Your answer" required value={draft} onChange={onDraft} />
        <Send busy={busy} />
      </div>
    </Form>
  );
}

function SelectAnswer({ ask, draft, onDraft, onSend, busy }: AnswerProps) {
  const name = useId();
  return (
    <Form onSubmit={() => onSend(draft)}>
      <div className="inbox-options" role="radiogroup" aria-label="Answer">
        {ask.options?.map((option) => (
          <label key={option} className="check">
            <input type="radio" name={name} required checked={draft === option} onChange={() => onDraft(option)} />
            {option}
          </label>
        ))}
      </div>
      <div className="row">
        <Send busy={busy} />
      </div>
    </Form>
  );
}

function FormAnswer(props: AnswerProps) {
  const { ask, draft, onDraft, onSend, busy, faults } = props;
  const pages = (ask.pages ?? []) as { title: string; fields: string[] }[];
  const [at, setAt] = useState(0);
  const [seen, setSeen] = useState(faults);
  if (seen !== faults) {
    setSeen(faults);
    const first = pages.findIndex(({ fields }) => faults?.some(({ path }) => fields.includes(String(path[0]))));
    if (first >= 0) setAt(first);
  }
  const schema = ask.schema ?? {};
  if (!propertiesOf(resolved(schema, schema), schema).length) return <JsonAnswer {...props} hint="A JSON object." />;
  const value = isObject(draft) ? draft : { ...defaultsOf(schema), ...(ask.data?.values as object) };
  const page = pages[at];
  const last = at >= pages.length - 1;
  return (
    <Form onSubmit={() => (last ? onSend(value) : setAt(at + 1))}>
      {page && (
        <div className="row" aria-live="polite">
          <strong className="grow">{page.title}</strong>
          <span className="field-hint">
            Page {at + 1} of {pages.length}
          </span>
        </div>
      )}
      <SchemaForm schema={schema} value={value} onChange={onDraft} only={page?.fields} faults={faults} />
      <div className="row">
        {at > 0 && (
          <Button icon={ArrowLeft} onClick={() => setAt(at - 1)}>
            Back
          </Button>
        )}
        <Button type="submit" tone="primary" busy={busy}>
          {last ? "Send answer" : "Next"}
          {!last && <ArrowRight />}
        </Button>
      </div>
    </Form>
  );
}

function JsonAnswer({ draft, onDraft, onSend, busy, hint }: AnswerProps & { hint: string }) {
  return (
    <Form onSubmit={() => onSend(draft)}>
      <Field label="Answer" hint={hint}>
        {(control) => <JsonInput {...control} required value={draft} onChange={onDraft} />}
      </Field>
      <div className="row">
        <Send busy={busy} />
      </div>
    </Form>
  );
}

function ExternalAnswer(props: AnswerProps) {
  return (
    <>
      <div className="row">
        <WebLink url={props.ask.link ?? ""} className="button is-primary">
          <ExternalLink />
          Open the link
        </WebLink>
        <span className="field-hint">The answer comes from there.</span>
      </div>
      <details className="inbox-instead">
        <summary>Answer here instead</summary>
        <JsonAnswer {...props} hint="Any JSON." />
      </details>
    </>
  );
}

export const ANSWERS = {
  confirm: ConfirmAnswer,
  text: TextAnswer,
  select: SelectAnswer,
  form: FormAnswer,
  external: ExternalAnswer,
};
