import { refresh } from "../api/cache";
import { api, call, orNull } from "../api/client";
import { ifMatch } from "../api/stale";
import type { Api } from "../api/types";

export type Schedule = Api["Schedule"];
export type ScheduleDocument = Required<Api["ScheduleDocument"]>;

export const PRESETS = new Map([
  ["*/5 * * * *", "Every 5 minutes"],
  ["*/15 * * * *", "Every 15 minutes"],
  ["0 * * * *", "Every hour"],
  ["0 9 * * *", "Every day at 09:00"],
  ["0 9 * * MON-FRI", "Weekdays at 09:00"],
  ["0 9 * * MON", "Mondays at 09:00"],
  ["0 9 1 * *", "The first of the month at 09:00"],
  ["0 18 L * *", "The last of the month at 18:00"],
]);

export function documentOf({ flow, cron, timezone, input, enabled }: Schedule): ScheduleDocument {
  return { flow, cron, timezone, input, enabled };
}

export function fetchSchedule(name: string): Promise<Schedule | null> {
  return orNull(call(api.GET("/api/schedules/{name}", { params: { path: { name } } })));
}

/** `etag` is that of the schedule which it replaces. Without one, the name must be free. */
export async function saveSchedule(name: string, body: ScheduleDocument, etag?: string): Promise<void> {
  const params = { path: { name }, query: { new: !etag }, header: etag ? ifMatch(etag) : {} };
  await call(api.PUT("/api/schedules/{name}", { params, body }));
  await refresh("schedules");
}
