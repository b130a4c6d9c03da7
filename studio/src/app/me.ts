/** Who is signed in, and which places are of use to them. The server decides; this only spares them dead ends. */

import { useQuery } from "@tanstack/react-query";
import { api, call } from "../api/client";
import type { Api } from "../api/types";

export type Me = Api["Me"];
export type Role = Me["role"];

/** The other roles whose rights each role has. */
const INCLUDES: Record<Role, Role[]> = {
  approver: [],
  caller: [],
  operator: ["approver", "caller"],
  author: ["approver", "caller", "operator"],
  admin: ["approver", "caller", "operator", "author"],
};

/** By the start of the path. What is `shared` between flows is closed to a key that is limited to some. */
const PLACES = new Map<string, { role: Role; shared?: true }>([
  ["runs", { role: "caller" }],
  ["flows", { role: "operator" }],
  ["tools", { role: "operator" }],
  ["states", { role: "operator", shared: true }],
  ["channels", { role: "operator", shared: true }],
  ["settings", { role: "operator", shared: true }],
]);

export function useMe() {
  return useQuery({ queryKey: ["me"], queryFn: () => call(api.GET("/api/me")), staleTime: 60_000 });
}

export function has(me: Me, role: Role): boolean {
  return me.role === role || INCLUDES[me.role].includes(role);
}

/** Why a path is closed, if it is. */
export function refusal(me: Me, path: string): string | undefined {
  const place = PLACES.get(path.split("/")[1] ?? "");
  if (place && !has(me, place.role)) return `It needs the role ${place.role}, and your key has the role ${me.role}.`;
  if (place?.shared && me.flows) return "It is shared by all flows, and your key is limited to some.";
}

export function mayVisit(me: Me, path: string): boolean {
  return refusal(me, path) === undefined;
}

/** The first place that the key can open. */
export function homeOf(me: Me): "flows" | "runs" | "inbox" {
  return (["flows", "runs"] as const).find((place) => mayVisit(me, `/${place}`)) ?? "inbox";
}

/** Why the key cannot answer an ask, if it cannot. */
export function answerRefusal(me: Me, { answerers, format }: Api["Ask"]): string | undefined {
  if (answerers && !answerers.includes(me.name)) return `Your key, ${me.name}, is not among those who may answer.`;
  if (!answerers && format === "confirm" && !has(me, "approver"))
    return `This waits for someone's approval. Your key, ${me.name}, has the role ${me.role}, which cannot give it.`;
}

/** Whether to offer what needs a role. */
export function useRole(role: Role): boolean {
  const me = useMe().data;
  return me !== undefined && has(me, role);
}
