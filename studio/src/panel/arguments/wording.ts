/** How arguments are shown: a tool's schema, with better words and controls for those of the built-ins. */

import type { Tool } from "../../api/flows";
import type { Schema } from "../../api/types";
import { humane, propertiesOf, resolved } from "../../forms/schema";
import { fromEntries, isObject, member } from "../../json/lossless";
import type { Args } from "./model";

export interface Parameter {
  name: string;
  label: string;
  hint?: string;
  required?: boolean;
  schema: Schema;
  root: Schema;
  /** `prose` is a longer text, and `schema` a JSON Schema. */
  control?: "prose" | "schema";
}

const CONVERSATION: Record<string, Partial<Parameter>> = {
  schema: { label: "Form fields", control: "schema", hint: undefined },
  channel: { hint: "Without one it goes to the inbox." },
  recipient: { hint: "The person's address on that channel." },
};

const BUILT_IN: Record<string, Record<string, Partial<Parameter>>> = {
  ask: {
    ...CONVERSATION,
    question: { control: "prose" },
    options: { hint: undefined },
    data: { label: "Prefill and choices", hint: "Values to show filled in, and choices for text fields." },
    pages: { hint: "Splits the form into steps. Each field goes on exactly one." },
    link: { hint: "A web address that holds `{callback_url}`. What is posted there is the answer." },
    answerers: {
      label: "Answerers",
      hint: "Names of keys, or `CHANNEL:SENDER`. Without any, all who see it may answer.",
    },
    max_attempts: { label: "Attempts", hint: "Each invalid answer uses one." },
    timeout_seconds: { label: "Deadline in seconds", hint: "Without one it waits for as long as the run lasts." },
    on_unanswered: { label: "If unanswered", hint: "With `continue`, the outcome is `expired` or `exhausted`." },
  },
  send: { ...CONVERSATION, message: { control: "prose" } },
  agent: {
    prompt: { control: "prose" },
    system: { label: "System prompt", control: "prose" },
    model: { hint: "`anthropic:ID`, `openai:ID` or `bedrock:ID`. By default the server's." },
    output_schema: { control: "schema" },
    any_recipient: {
      label: "May write to anyone",
      hint: "Otherwise its `send` and `ask` reach only the person of the conversation.",
    },
  },
  http: { url: { label: "URL" }, json: { label: "JSON body" }, body: { label: "Text body" } },
};

/** A form's own fields make the controls for its prefills, choices and pages. */
function formParts(form: unknown): Record<string, Partial<Parameter>> {
  if (!isObject(form) || !isObject(form.properties)) return {};
  const fields = propertiesOf(form, form);
  const object = (properties: Schema) => ({ type: "object", properties });
  const list = (items: Schema) => ({ type: "array", items });
  const texts = fields.filter((one) => one.schema.type === "string");
  const options = object(fromEntries(texts.map((one) => [one.name, list({ type: "string" })])));
  const page = object({ title: { type: "string" }, fields: list({ enum: fields.map((one) => one.name) }) });
  return {
    data: { root: form, schema: object({ values: object(form.properties), options }) },
    pages: { schema: list({ ...page, required: ["title", "fields"] }) },
  };
}

export function parametersOf(tool: Tool | undefined, args: Args): Parameter[] {
  const root = tool?.input_schema ?? {};
  const own = member(BUILT_IN, tool?.name ?? "");
  const form = tool?.name === "ask" ? formParts(args.kwargs.schema) : {};
  return propertiesOf(resolved(root, root), root).map(({ name, label, required, schema }) => ({
    name,
    // Pydantic makes a title of every name, with each word in capitals.
    label: label.toLowerCase() === humane(name).toLowerCase() ? humane(name) : label,
    hint: typeof schema.description === "string" ? schema.description : undefined,
    required,
    schema,
    root,
    ...member(own, name),
    ...member(form, name),
  }));
}
