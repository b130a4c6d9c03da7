import { expect, test } from "vitest";
import { RawNumber, stringify } from "../json/lossless";
import {
  APOLOGY,
  faultsOf,
  isLoopback,
  isSame,
  looksLikeSecret,
  secretVariable,
  tidied,
  withoutSecrets,
} from "./document";
import { inputMisfit, schemaOf } from "./envelopes";
import { embedSnippet, postCommand, readCommand } from "./snippets";

test("a route is stored without its defaults, and not at all without a flow", () => {
  const stored = (route: object) => stringify(tidied({ provider: "api", settings: {}, route }).route);
  expect(stored({ flow: "a", payload_expr: null, reply_expr: ".x", settle_seconds: new RawNumber("0.0") })).toBe(
    '{"flow":"a","reply_expr":".x"}',
  );
  expect(stored({ reply_expr: ".x" })).toBe("null");
  expect(stored({ flow: "a", failure_message: APOLOGY })).toBe('{"flow":"a"}');
  expect(stored({ flow: "a", failure_message: null })).toBe('{"flow":"a","failure_message":null}');
});

test("neither the order of settings nor the spelling of a number is a change", () => {
  const one = {
    provider: "web",
    settings: { title: "A", greeting: "B" },
    route: { flow: "a", settle_seconds: 2 },
  } as const;
  const route = { flow: "a", settle_seconds: new RawNumber("2.0") };
  expect(isSame(one, { ...one, settings: { greeting: "B", title: "A" }, route })).toBe(true);
  expect(isSame(one, { ...one, settings: { title: "A" } })).toBe(false);
});

test("tokens are told from names", () => {
  const tokens = ["xoxb-1-a", `whsec_${"A".repeat(32)}`, `123:${"a".repeat(30)}`, "ab".repeat(16), "ab".repeat(32)];
  expect(tokens.filter(looksLikeSecret)).toEqual(tokens);
  const account_sid = `AC${"0".repeat(32)}`;
  expect(["slack_bot", "whsec_key", "xoxb-token", account_sid].filter(looksLikeSecret)).toEqual([]);
  expect(withoutSecrets({ account_sid, auth_token: "ab".repeat(16) })).toEqual({ account_sid });
  expect(secretVariable("my-bot")).toBe("STEPWEAVE_SECRET_MY_BOT");
});

test("findings go to their fields", () => {
  const messages = ["`embed_origins.1`: give an origin.", "`route.reply_expr` is not valid jq: x", "Elsewhere."];
  const error = Object.assign(new Error(), { problem: { errors: messages.map((message) => ({ message })) } });
  expect([...faultsOf(error)]).toEqual([
    ["embed_origins", "Item 2: Give an origin."],
    ["route.reply_expr", "Not valid jq: x"],
  ]);
});

test("loopback addresses", () => {
  const hosts = ["127.0.0.1:8000", "localhost", "[::1]", "0.0.0.0", "localhost.example.com", "127.example.com"];
  expect(hosts.map((host) => isLoopback(`http://${host}/x`))).toEqual([true, true, true, true, false, false]);
});

test("a flow that would refuse every turn", () => {
  expect(inputMisfit({ required: ["message"] })).toBeUndefined();
  expect(inputMisfit({ required: ["order"] })).toContain("needs order");
  expect(inputMisfit({ type: "string" })).toContain("object");
  expect(inputMisfit({ properties: { message: {} }, additionalProperties: false })).toContain("sender, turn");
});

test("the shape of a result", () => {
  expect(schemaOf({ a: [1.5] }).properties).toEqual({ a: { type: "array", items: { type: "number" } } });
});

test("snippets quote what they hold", () => {
  expect(embedSnippet("https://a.test/chat/x", '"><b>')).toContain('title="&#34;&#62;&#60;b&#62;"');
  expect(postCommand("https://a.test/it's/messages")).toContain("'https://a.test/it'\\''s/messages'");
  expect(readCommand("https://a.test/api/channels/messages/messages")).toContain("/messages/conversations/ada'");
});
