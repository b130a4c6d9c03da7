import "./run.css";
import { useMutation } from "@tanstack/react-query";
import { Activity, Play, SearchX } from "lucide-react";
import { Link, useNavigate, useParams, useSearchParams } from "react-router";
import { api } from "../api/client";
import { fetchFlow, useTools } from "../api/flows";
import type { Api } from "../api/types";
import { FlowHeader } from "../app/FlowHeader";
import { useRole } from "../app/me";
import { Badge, Button, Empty, Loaded, Page, StatusBadge } from "../ui";
import { Moment } from "../ui/format";
import { toast } from "../ui/toast";
import { type Changes, filtersOf, requestOf } from "./filters";
import { Labels } from "./Labels";
import { More, usePaged } from "./paging";
import { runLink } from "./places";
import { RunFilters } from "./RunFilters";
import { StartRunDialog } from "./StartRunDialog";
import { elapsed, errorKind, shortId } from "./words";

const PAGE = 50;
const REFRESH = 3000;

export function RunsPage() {
  const { name } = useParams();
  if (!name)
    return (
      <Page title="Runs">
        <Runs />
      </Page>
    );
  return (
    <>
      <FlowHeader>
        <Start name={name} />
      </FlowHeader>
      <div className="page">
        <div className="stack">
          <Runs flow={name} />
        </div>
      </div>
    </>
  );
}

function Start({ name }: { name: string }) {
  const opening = useMutation({
    mutationFn: () => fetchFlow(name),
    onError: (error) => toast(error.message, "danger"),
  });
  return (
    <>
      <Button tone="primary" icon={Play} onClick={() => opening.mutate()}>
        Run
      </Button>
      {opening.data && <StartRunDialog doc={opening.data.doc} onClose={opening.reset} />}
    </>
  );
}

function Runs({ flow }: { flow?: string }) {
  const [query, setQuery] = useSearchParams();
  const filters = filtersOf(query, flow);
  const operates = useRole("operator");
  const list = usePaged(
    ["runs", "list", filters],
    (cursor) => api.GET("/api/runs", { params: { query: { ...requestOf(filters), limit: PAGE, cursor } } }),
    REFRESH,
  );
  function change(changed: Changes) {
    // The address is ahead of `query` while a change is still being rendered.
    const all = new URLSearchParams(location.search);
    for (const [key, values] of Object.entries(changed)) {
      all.delete(key);
      for (const value of [values].flat()) if (value) all.append(key, value);
    }
    setQuery(all, { replace: true });
  }
  const narrowed = filters.status || filters.range || filters.channel || filters.label.length;
  const filtered = Boolean(narrowed || filters.flow !== flow || (flow && !filters.subflows));
  const none = filtered ? (
    <Empty icon={SearchX} title="No run matches these filters">
      {!filters.subflows && <p>Runs as a sub-flow are left out.</p>}
      <Button onClick={() => setQuery({})}>Clear the filters</Button>
    </Empty>
  ) : (
    <Empty icon={Activity} title="No runs yet">
      <p>{flow ? "Press Run to start this flow." : "Start a flow, and its run shows here."}</p>
      {!flow && operates && <Link to="/flows">Go to the flows</Link>}
    </Empty>
  );
  return (
    <>
      <RunFilters filters={filters} fixedFlow={Boolean(flow)} onChange={change} />
      <Loaded query={list}>{(runs) => (runs.length ? <Table runs={runs} withFlow={!flow} /> : none)}</Loaded>
      <More list={list} noun="runs" />
    </>
  );
}

function Table({ runs, withFlow }: { runs: Api["RunSummary"][]; withFlow: boolean }) {
  const tools = useTools().data;
  const navigate = useNavigate();
  const labelled = runs.some((run) => Object.keys(run.labels).length);
  const headings = [
    "Run",
    "Status",
    ...(withFlow ? ["Flow"] : []),
    "Version",
    "Started",
    "Duration",
    ...(labelled ? ["Labels"] : []),
    "Error",
  ];
  return (
    <table className="table run-table" aria-label="Runs">
      <thead>
        <tr>
          {headings.map((text) => (
            <th key={text}>{text}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {runs.map(({ id, flow, version, status, parent, error, created_at, ended_at, labels }) => {
          const shown = tools?.get(flow)?.display_name;
          return (
            <tr
              key={id}
              onClick={(event) =>
                (event.target as Element).closest("a") || getSelection()?.toString() || navigate(runLink(id))
              }
            >
              <th scope="row">
                <Link className="mono" to={runLink(id)} title={id}>
                  {shortId(id)}
                </Link>{" "}
                {parent && <Badge>Sub-flow</Badge>}
              </th>
              <td>
                <StatusBadge status={status} />
              </td>
              {withFlow && (
                <td>
                  <div className="run-flow truncate">
                    {shown ?? flow} {shown && <code className="muted">{flow}</code>}
                  </div>
                </td>
              )}
              <td className="muted">{version}</td>
              <td>
                <Moment at={created_at} />
              </td>
              <td className={ended_at ? "" : "muted"}>{elapsed(created_at, ended_at)}</td>
              {labelled && (
                <td>
                  <Labels labels={labels} />
                </td>
              )}
              <td className="run-error truncate" title={error?.message.slice(0, 1000)}>
                {error && (
                  <>
                    <span className="danger">
                      {errorKind(error.kind)}
                      {error.node && ` in “${error.node}”`}:
                    </span>{" "}
                    <span className="muted">{error.message.slice(0, 300)}</span>
                  </>
                )}
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}
