/** What `.` is in a route's two expressions. */

import type { Schema } from "../api/types";
import { defaultsOf } from "../forms/SchemaForm";
import { typeOf } from "../forms/schema";
import type { Envelope } from "../jq/envelope";
import { entries, fromEntries, isObject, member } from "../json/lossless";
import type { ProviderName } from "./providers";

const text = (description?: string): Schema => ({ type: "string", description });
const object = (properties: Schema, description?: string): Schema => ({ type: "object", properties, description });

const USUAL = {
  message: { type: ["string", "null"], description: "What the person wrote. Null for an event." },
  sender: { type: ["string", "null"], description: "Who wrote it. Null for an event." },
  turn: object({
    id: text("The turn's id."),
    inbound: object({
      id: text("The provider's id of the message."),
      kind: { type: "string", enum: ["message", "event"] },
      source: text("api, the channel's name, or event:KIND."),
    }),
    conversation: object({ channel: text("The channel's name."), address: text("Where replies go.") }),
  }),
};

const TURN = object({
  ...USUAL,
  media: {
    type: "array",
    description: "Only if the message has attachments.",
    items: object({ kind: text(), url: text(), id: text(), content_type: text() }),
  },
  form: { type: "object", description: "Only if the message is a filled-in form." },
  event: object({ id: text(), kind: text(), payload: {} }, "Only for an event."),
});

export function turnEnvelope(channel: string, provider: ProviderName): Envelope {
  const inbound = { id: "m1", kind: "message", source: provider === "api" ? "api" : channel };
  const turn = { id: "t1", inbound, conversation: { channel, address: "ada" } };
  return { schema: TURN, sample: { message: "Hello", sender: "ada", turn } };
}

/** Why a flow would refuse the usual input of every turn, as far as its top-level fields tell. */
export function inputMisfit(schema: Schema | null | undefined): string | undefined {
  if (!schema) return undefined;
  if (schema.type && ![schema.type].flat().includes("object")) return "does not take an object";
  const required: string[] = Array.isArray(schema.required) ? schema.required : [];
  const missing = required.filter((name) => !member(TURN.properties, name) && !Object.hasOwn(defaultsOf(schema), name));
  if (missing.length) return `needs ${missing.join(", ")}, which a turn does not have`;
  const closed = schema.additionalProperties === false && !schema.patternProperties;
  const refused = closed ? Object.keys(USUAL).filter((name) => member(schema.properties, name) === undefined) : [];
  return refused.length ? `does not take a turn's ${refused.join(", ")}` : undefined;
}

export function schemaOf(value: unknown): Schema {
  if (isObject(value)) return object(fromEntries(entries(value).map(([key, one]) => [key, schemaOf(one)])));
  if (Array.isArray(value)) return { type: "array", items: value.length ? schemaOf(value[0]) : {} };
  return value == null ? {} : { type: typeOf(value) };
}
