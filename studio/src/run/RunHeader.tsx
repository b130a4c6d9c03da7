import { useMutation, useQuery } from "@tanstack/react-query";
import { ChevronRight, CornerLeftUp, FlaskConical, Pencil, RotateCw, Square, StepForward } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { refresh } from "../api/cache";
import { api, call, callText } from "../api/client";
import { fetchFlow } from "../api/flows";
import { useRole } from "../app/me";
import { parse, stringify } from "../json/lossless";
import { Button, Confirm, StatusBadge } from "../ui";
import { download } from "../ui/download";
import { Moment } from "../ui/format";
import { toast } from "../ui/toast";
import { useShown } from "./context";
import { runLink } from "./places";
import { Retry } from "./Retry";
import { StartRunDialog } from "./StartRunDialog";
import { hasEnded } from "./types";
import { elapsed, hasUsage, shortId, spent } from "./words";

export function RunHeader() {
  const { run, tools, events } = useShown();
  const { flow: name } = run;
  const current = useQuery({
    queryKey: ["flows", "summary", name],
    queryFn: () => call(api.GET("/api/flows/{name}", { params: { path: { name } } })),
  }).data;
  const shown = current?.display_name ?? tools?.get(name)?.display_name;
  const operates = useRole("operator");
  const stepped = events.some((event) => event.data.waiting_for === "step");
  const flow = `/flows/${encodeURIComponent(name)}`;
  return (
    <header className="bar run-bar">
      <title>{`Run of ${shown ?? name} · Stepweave`}</title>
      <div className="run-heading">
        <div className="bar-title">
          <Link to={current && operates ? `${flow}/runs` : "/runs"}>Runs</Link>
          <ChevronRight className="muted" />
          <h1>{shown ?? name}</h1>
          {shown && <code className="muted">{name}</code>}
          <span role="status" aria-label="Status of the run" className="row">
            <StatusBadge status={run.status} />
          </span>
        </div>
        <div className="run-subtitle">
          <code title={run.id}>{shortId(run.id)}</code>
          <span>
            Version {run.version}
            {current && current.version !== run.version && ` of ${current.version}`}
          </span>
          {run.retry_of && <Link to={runLink(run.retry_of)}>Retry of {shortId(run.retry_of)}</Link>}
          <span>
            Started <Moment at={run.created_at} />
            {run.started_by && ` by ${run.started_by}`}
          </span>
          <span>
            {run.ended_at ? `Took ${elapsed(run.created_at, run.ended_at)}` : `${elapsed(run.created_at)} so far`}
          </span>
          {hasUsage(run.usage) && <span>{spent(run.usage)}</span>}
        </div>
      </div>
      <div className="bar-actions">
        {run.parent && (
          <Link className="button is-quiet" to={runLink(run.parent)}>
            <CornerLeftUp />
            Parent run
          </Link>
        )}
        {operates && current && (
          <Link className="button" to={flow}>
            <Pencil />
            Edit flow
          </Link>
        )}
        {operates && (run.status === "succeeded" || run.status === "failed") && <SaveAsTest />}
        {operates && current && <RunAgain />}
        {operates && !run.parent && hasEnded(run) && <Retry latest={current?.version} />}
        {operates && !hasEnded(run) && <Abort />}
        {!hasEnded(run) && stepped && <Step />}
      </div>
    </header>
  );
}

function RunAgain() {
  const { run } = useShown();
  const opening = useMutation({
    async mutationFn() {
      const { doc } = await fetchFlow(run.flow);
      return { doc, input: run.input_url ? parse(await callText(run.input_url)) : run.input };
    },
    onError: (error) => toast(error.message, "danger"),
  });
  return (
    <>
      <Button icon={RotateCw} title="Run the current version with this input" onClick={() => opening.mutate()}>
        Run again
      </Button>
      {opening.data && <StartRunDialog {...opening.data} onClose={opening.reset} />}
    </>
  );
}

function SaveAsTest() {
  const { id, flow } = useShown().run;
  const saving = useMutation({
    mutationFn: () => callText(`/api/runs/${id}/test`),
    onSuccess(text) {
      download(`${flow}.test.json`, `${stringify(parse(text), 2)}\n`);
      toast(`Put ${flow}.test.json beside the flow's file, and run stepweave test.`);
    },
    onError: (error) => toast(error.message, "danger"),
  });
  return (
    <Button icon={FlaskConical} title="Download a flow test that replays this run" onClick={() => saving.mutate()}>
      Save as test
    </Button>
  );
}

function Abort() {
  const { id } = useShown().run;
  const [asking, setAsking] = useState(false);
  async function abort() {
    await call(api.POST("/api/runs/{id}/abort", { params: { path: { id } } }));
    void refresh("runs", "asks");
  }
  return (
    <>
      <Button icon={Square} onClick={() => setAsking(true)}>
        Abort
      </Button>
      {asking && (
        <Confirm title="Abort this run?" action="Abort run" onConfirm={abort} onClose={() => setAsking(false)}>
          <p>The run and its sub-flows end now, and their asks are withdrawn. What they have done is not undone.</p>
        </Confirm>
      )}
    </>
  );
}

/** Lets `node` go, or else the first that is ready. It stays enabled, so that it keeps the focus from step to step. */
export function Step({ node }: { node?: string }) {
  const { run } = useShown();
  const operates = useRole("operator");
  const ready = run.status === "waiting" || Object.values(run.nodes).some((one) => one.waiting_for === "step");
  const stepping = useMutation({
    mutationFn: () => call(api.POST("/api/runs/{id}/step", { params: { path: { id: run.id } }, body: { node } })),
    onError: (error) => toast(error.message, "warning"),
    onSettled: () => refresh("runs"),
  });
  if (!operates) return null;
  const held = !ready || stepping.isPending;
  return (
    <Button
      tone="primary"
      icon={StepForward}
      className="run-step"
      aria-disabled={held}
      onClick={() => held || stepping.mutate()}
    >
      {node ? "Step this node" : "Step"}
    </Button>
  );
}
