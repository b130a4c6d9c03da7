import { LifeBuoy } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { refresh } from "../api/cache";
import { api, call } from "../api/client";
import { Button, Check, Confirm, Segmented } from "../ui";
import { useShown } from "./context";
import { runLink } from "./places";

/** `latest` is the flow's current version, unless it has been deleted. */
export function Retry({ latest }: { latest?: number }) {
  const { run, events } = useShown();
  const succeeded = run.status === "succeeded";
  const [onlyFailed, setOnlyFailed] = useState(false);
  const navigate = useNavigate();
  const [on, setOn] = useState<"pinned" | "latest">();
  async function retry() {
    const body = { version: on === "latest" ? latest : null, only_failed: succeeded || onlyFailed };
    const started = await call(api.POST("/api/runs/{id}/retry", { params: { path: { id: run.id } }, body }));
    void refresh("runs");
    navigate(runLink(started.id));
  }
  // A failure may also lie in a sub-flow, or in what an earlier run did. Only the server can tell.
  const mayHoldFailure = run.children.length || run.retry_of || events.some(({ type }) => type === "node_recovered");
  if (succeeded && !mayHoldFailure) return null;
  return (
    <>
      <Button
        tone={succeeded ? undefined : "primary"}
        icon={LifeBuoy}
        onClick={() => setOn(latest && latest !== run.version ? "latest" : "pinned")}
      >
        {succeeded ? "Retry failures" : "Retry"}
      </Button>
      {on && (
        <Confirm
          title="Retry this run"
          action="Retry run"
          tone="primary"
          onConfirm={retry}
          onClose={() => setOn(undefined)}
        >
          <p>
            A new run takes over what this one finished.{" "}
            {succeeded || onlyFailed
              ? "It redoes only what failed, even where a handler recovered, and what depends on that."
              : "It redoes only what failed or changed, and what depends on that."}
          </p>
          {!succeeded && <Check label="Only what failed" checked={onlyFailed} onChange={setOnlyFailed} />}
          {latest && (
            <Segmented
              label="Version"
              options={{ pinned: `As it ran (version ${run.version})`, latest: `As saved now (version ${latest})` }}
              value={on}
              onChange={setOn}
            />
          )}
        </Confirm>
      )}
    </>
  );
}
