import { useMutation, useQuery } from "@tanstack/react-query";
import { Upload } from "lucide-react";
import { api, call } from "../api/client";
import { useRole } from "../app/me";
import { NoticeBadge } from "../settings/NoticeBadge";
import { Button, ErrorNote, Note } from "../ui";
import { useShown } from "./context";
import { Section } from "./parts";
import { hasEnded } from "./types";

export function Trace() {
  const { run } = useShown();
  const params = { path: { id: run.id } };
  // A key that may not read this still sees the id.
  const { data: trace, refetch } = useQuery({
    queryKey: ["trace", run.id, run.status],
    queryFn: () => call(api.GET("/api/runs/{id}/trace", { params })),
    enabled: useRole("operator"),
    refetchInterval: ({ state }) => state.data?.export?.status === "pending" && 2000,
  });
  const exporting = useMutation({
    mutationFn: () => call(api.POST("/api/runs/{id}/trace", { params })),
    onSuccess: () => refetch(),
  });
  const last = trace?.export;
  return (
    <Section title="Trace">
      {trace?.url?.match(/^https?:\/\//) ? (
        <a className="mono" href={trace.url} target="_blank" rel="noreferrer">
          {run.trace_id}
        </a>
      ) : (
        <span className="mono">{run.trace_id}</span>
      )}
      {trace?.enabled && (
        <div className="row">
          <span className="grow field-hint">
            {last ? <NoticeBadge notice={last} /> : hasEnded(run) ? "Not sent yet." : "It is sent when the run ends."}
          </span>
          <Button small icon={Upload} busy={exporting.isPending} onClick={() => exporting.mutate()}>
            {!hasEnded(run) ? "Export what has ended" : last ? "Export again" : "Export"}
          </Button>
        </div>
      )}
      {last?.error && <Note tone="warning">{last.error}</Note>}
      <ErrorNote error={exporting.error} />
    </Section>
  );
}
