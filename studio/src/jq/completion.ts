/** What can be typed next: fields along the path at the caret, and built-ins. */

import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { descriptionOf, type EnvelopeSource, load, membersOf, schemaAt, typeName } from "./envelope";
import { lex } from "./lexer";
import { type Path, readPath, writePath } from "./paths";

export const KEYWORDS = new Set(
  "if then elif else end and or as def reduce foreach try catch label true false null".split(" "),
);
const OVER_ITEMS = new Set("map sort_by group_by unique_by min_by max_by any all".split(" "));
const BUILT_INS =
  `add add_days(days;zone) all any ascii_downcase ascii_upcase ceil contains(x) del(path) empty endswith(text)
  error(message) first flatten floor from_entries fromdate fromjson group_by(f) gsub(regex;text) has(key)
  join(separator) keys last length ltrimstr(text) map(f) map_values(f) max max_by(f) min min_by(f) mktime not now
  range(n) reverse round rtrimstr(text) select(condition) sort sort_by(f) split(separator) startswith(text)
  strftime(format;zone) strptime(format;zone) test(regex) to_entries todate tojson tonumber
  tostring trim type unique unique_by(f) values with_entries(f)`.split(/\s+/);
const WORDS: Completion[] = [
  ...BUILT_INS.map((call) => ({ label: call.replace(/\(.*/, ""), detail: /\(.*/.exec(call)?.[0] })),
  ...[...KEYWORDS].map((label) => ({ label })),
];
const TYPED_PATH = /(?:\.[A-Za-z_]\w*\??|\.?\[(?:-?\d*|"[^"\\]*")\]\??|\."[^"\\]*")*$/;

function below(input: Path | undefined, jq: string): Path | undefined {
  const path = readPath(jq.replace(/(?<=[\w\]])\?/g, "").replaceAll("[]", "[0]"));
  return input && path && [...input, ...path];
}

/** Where in the envelope the value at the end of `jq` is. It follows pipes of paths, and `map` and its like. */
export function pathAtEnd(jq: string): Path | undefined {
  type Frame = { bracket: string; start?: Path; input?: Path; from: number };
  const frames: Frame[] = [{ bracket: "", start: [], input: [], from: 0 }];
  const { tokens } = lex(jq);
  for (const [number, { kind, text, at }] of tokens.entries()) {
    const frame = frames.at(-1) as Frame;
    const from = at + text.length;
    if (kind === "open") {
      const input =
        text === "(" && OVER_ITEMS.has(tokens[number - 1]?.text ?? "") ? below(frame.input, ".[]") : frame.input;
      frames.push({ bracket: text, start: input, input, from });
    } else if (kind === "close" && frames.length > 1) frames.pop();
    else if (kind === "symbol" && text === "|") {
      const stage = jq.slice(frame.from, at);
      if (!/\bas\s+[$[{]|^\s*select\(/.test(stage)) frame.input = below(frame.input, stage);
      frame.from = from;
    } else if (kind === "symbol" && (text === ";" || (frame.bracket === "{" && ",:".includes(text))))
      Object.assign(frame, { input: frame.start, from });
  }
  const typed = TYPED_PATH.exec(jq)?.[0] ?? "";
  // After a variable or a call, the path does not start at the input.
  if (/[\w)\]}]$/.test(jq.slice(0, jq.length - typed.length))) return undefined;
  return below(frames.at(-1)?.input, typed || ".");
}

export async function complete(context: CompletionContext, source?: EnvelopeSource): Promise<CompletionResult | null> {
  const before = context.state.sliceDoc(0, context.pos);
  const last = lex(before).tokens.at(-1);
  if (last?.kind === "word") return { from: last.at, options: WORDS, validFor: /^\w*$/ };
  if (last?.kind !== "field") return null;
  const path = pathAtEnd(before.slice(0, last.at));
  const envelope = path && (await load(source).catch(() => undefined));
  if (!envelope) return null;
  const options = membersOf(schemaAt(envelope.schema, path)).map(([name, schema]) => ({
    label: name,
    apply: writePath([name]).startsWith(".[") ? writePath([name]).slice(2, -1) : name,
    detail: typeName(schema),
    info: descriptionOf(schema),
  }));
  return { from: last.at + 1, options, validFor: /^\w*$/ };
}
