import "./schedules.css";
import { useMutation, useQuery } from "@tanstack/react-query";
import { CalendarClock, Pause, Pencil, Play, Plus, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { refresh } from "../api/cache";
import { api, call, every } from "../api/client";
import { unlessStale } from "../api/stale";
import type { Api } from "../api/types";
import { FlowHeader, useFlowName } from "../app/FlowHeader";
import { runLink } from "../run/places";
import { shortId } from "../run/words";
import { Badge, Button, Confirm, Empty, IconButton, Loaded, Note, StatusBadge } from "../ui";
import { Moment } from "../ui/format";
import { toast } from "../ui/toast";
import { ScheduleDialog } from "./ScheduleDialog";
import { documentOf, type Schedule, saveSchedule } from "./schedules";
import { Ticks } from "./Ticks";

const REFRESH = 10_000;

export function SchedulesPage() {
  const flow = useFlowName();
  const [editing, setEditing] = useState<Schedule | "new">();
  const list = useQuery({
    queryKey: ["schedules", "of", flow],
    queryFn: () => every((cursor) => api.GET("/api/schedules", { params: { query: { flow, cursor } } })),
    refetchInterval: REFRESH,
  });
  return (
    <>
      <FlowHeader>
        <Button tone="primary" icon={Plus} onClick={() => setEditing("new")}>
          New schedule
        </Button>
      </FlowHeader>
      <div className="page">
        <div className="stack">
          <Loaded query={list}>
            {(schedules) =>
              schedules.length ? (
                schedules.map((one) => <Card key={one.name} schedule={one} onEdit={() => setEditing(one)} />)
              ) : (
                <Empty icon={CalendarClock} title="No schedules yet">
                  <p>A schedule starts this flow at set times, such as each weekday at 09:00.</p>
                </Empty>
              )
            }
          </Loaded>
        </div>
      </div>
      {editing && (
        <ScheduleDialog
          flow={flow}
          schedule={editing === "new" ? undefined : editing}
          onClose={() => setEditing(undefined)}
        />
      )}
    </>
  );
}

function Card({ schedule, onEdit }: { schedule: Schedule; onEdit: () => void }) {
  const { name, enabled, timezone } = schedule;
  const [deleting, setDeleting] = useState(false);
  const switching = useMutation({
    mutationFn: () =>
      unlessStale(saveSchedule(name, { ...documentOf(schedule), enabled: !enabled }, schedule.etag), async () => {
        await refresh("schedules");
        return `Someone changed or deleted ${name}, so it was not ${enabled ? "paused" : "resumed"}. Check it, and try again.`;
      }),
    onError: (error) => toast(error.message, "danger"),
  });
  async function remove() {
    await call(api.DELETE("/api/schedules/{name}", { params: { path: { name } } }));
    await refresh("schedules");
  }
  return (
    <section className="card stack schedules-card" aria-label={`Schedule ${name}`}>
      <header className="row">
        <h2 className="truncate">{name}</h2>
        <Badge tone={enabled ? "success" : "neutral"}>{enabled ? "On" : "Paused"}</Badge>
        <span className="grow" />
        <Button small icon={enabled ? Pause : Play} busy={switching.isPending} onClick={() => switching.mutate()}>
          {enabled ? "Pause" : "Resume"}
        </Button>
        <Button small icon={Pencil} onClick={onEdit}>
          Edit
        </Button>
        <IconButton small icon={Trash2} label="Delete" onClick={() => setDeleting(true)} />
      </header>
      <div className="schedules-facts">
        <div>
          <h3 className="field-label">When</h3>
          <p>{schedule.description}</p>
          <p className="muted">
            <code>{schedule.cron}</code> in {timezone}
          </p>
        </div>
        <div>
          <h3 className="field-label">Next ticks</h3>
          {enabled ? (
            <Ticks ticks={schedule.next_ticks.slice(0, 3)} timezone={timezone} />
          ) : (
            <p className="muted">None while it is paused.</p>
          )}
        </div>
        <div>
          <h3 className="field-label">Last tick</h3>
          {schedule.last_tick ? <LastTick tick={schedule.last_tick} /> : <p className="muted">None yet.</p>}
          <Link to={`/runs?${new URLSearchParams({ label: `schedule:${name}` })}`}>All its runs</Link>
        </div>
      </div>
      {schedule.last_tick?.refused && (
        <Note tone="warning">The last tick started no run. {schedule.last_tick.refused}</Note>
      )}
      {deleting && (
        <Confirm title={`Delete ${name}?`} action="Delete" onConfirm={remove} onClose={() => setDeleting(false)}>
          <p>It starts no more runs. Those that it has started stay.</p>
        </Confirm>
      )}
    </section>
  );
}

function LastTick({ tick: { at, run, status } }: { tick: Api["LastTick"] }) {
  return (
    <p className="row wrap">
      <Moment at={at} />
      {run && status ? (
        <>
          <StatusBadge status={status} />
          <Link className="mono" to={runLink(run)}>
            {shortId(run)}
          </Link>
        </>
      ) : (
        <Badge tone={run ? "neutral" : "warning"}>{run ? "Run deleted" : "No run"}</Badge>
      )}
    </p>
  );
}
