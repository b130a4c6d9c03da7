/** Reading the JSON Schemas that users and pydantic write. */

import type { Schema } from "../api/types";
import { entries, isNumber, isObject, member } from "../json/lossless";

const DEEPEST = 16;

/** A schema with its `$ref` followed, and with "or null" taken off. `root` is the document that it stands in. */
export function resolved(given: unknown, root: Schema, depth = 0): Schema {
  if (!isObject(given) || depth > DEEPEST) return {};
  const { $ref, anyOf, ...own } = given as Schema;
  if (typeof $ref === "string" && $ref.startsWith("#")) {
    const steps = $ref
      .split("/")
      .slice(1)
      .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
    const target = steps.reduce<unknown>((part, step) => (isObject(part) ? member(part, step) : undefined), root);
    const { title: _, ...referred } = resolved(target, root, depth + 1);
    return { ...referred, ...own };
  }
  const others = Array.isArray(anyOf) ? anyOf.filter((one) => one?.type !== "null") : [];
  if (others.length === 1) return { ...resolved(others[0], root, depth + 1), ...own };
  const types = Array.isArray(own.type) ? own.type.filter((type) => type !== "null") : [];
  return types.length === 1 ? { ...given, type: types[0] } : given;
}

export interface Property {
  name: string;
  label: string;
  required: boolean;
  schema: Schema;
}

/** Those of a resolved schema, in the order that they were written. */
export function propertiesOf(schema: Schema, root: Schema): Property[] {
  return entries(isObject(schema.properties) ? schema.properties : {}).map(([name, given]) => {
    const own = resolved(given, root);
    const required = Array.isArray(schema.required) && schema.required.includes(name);
    return { name, label: typeof own.title === "string" ? own.title : humane(name), required, schema: own };
  });
}

export interface Fault {
  path: (string | number)[];
  problem: string;
}

/** The faults of one property, with paths that start from it. */
export function faultsIn(faults: Fault[] | undefined, name: string): Fault[] {
  return (faults ?? []).filter(({ path }) => path[0] === name).map((one) => ({ ...one, path: one.path.slice(1) }));
}

export function humane(name: string): string {
  const words = name.replaceAll("_", " ").trim() || name;
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function typeOf(value: unknown): string {
  if (isNumber(value)) return Number.isInteger(Number(value)) ? "integer" : "number";
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

export function hasType(value: unknown, type: unknown): boolean {
  const own = typeOf(value);
  return type === undefined || [type].flat().some((one) => one === own || (one === "number" && own === "integer"));
}
