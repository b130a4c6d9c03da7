/** Saved flows and tools. Their cache keys start with `flows` and `tools`. */

import { useQuery } from "@tanstack/react-query";
import type { Flow } from "../flow/types";
import { parse } from "../json/lossless";
import { refresh } from "./cache";
import { api, call, callText, every } from "./client";
import type { Api } from "./types";

export type Tool = Api["ToolView"];

export interface StoredFlow {
  version: number;
  text: string;
  doc: Flow;
}

/** By default the current version. */
export async function fetchFlow(name: string, wanted?: number): Promise<StoredFlow> {
  const version = wanted ?? (await call(api.GET("/api/flows/{name}", { params: { path: { name } } }))).version;
  const text = await callText(`/api/flows/${encodeURIComponent(name)}/export?version=${version}`);
  return { version, text, doc: parse(text) as Flow };
}

export function useFlow(name: string, version?: number) {
  return useQuery({ queryKey: ["flows", "document", name, version], queryFn: () => fetchFlow(name, version) });
}

/** `base_version` is the version that the flow must still have, and 0 for a new one. */
export async function upload(text: string, options: { base_version?: number; attach?: boolean; draft?: boolean } = {}) {
  const query = new URLSearchParams(Object.entries(options).map(([key, value]) => [key, `${value}`]));
  const saved = parse(await callText(`/api/babelfish/upload?${query}`, { method: "POST", body: text })) as Api["Saved"];
  void refresh("flows", "tools", "states");
  return saved;
}

/** Everything that a node can call, by name: built-ins, Python tools, flows and presets, hidden ones included. */
export function useTools(enabled = true) {
  return useQuery({
    queryKey: ["tools"],
    enabled,
    staleTime: 10_000,
    async queryFn(): Promise<ReadonlyMap<string, Tool>> {
      const tools = await every((cursor) => api.GET("/api/tools", { params: { query: { flows: true, cursor } } }));
      return new Map(tools.map((tool) => [tool.name, tool]));
    },
  });
}

/** As in "Look up an order (get_order)". */
export function toolLabel(name: string, tools?: ReadonlyMap<string, Tool>): string {
  const shown = tools?.get(name)?.display_name;
  return shown ? `${shown} (${name})` : name;
}
