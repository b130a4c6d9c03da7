import { useQuery } from "@tanstack/react-query";
import { Link } from "react-router";
import { toolLabel, useTools } from "../api/flows";
import { useRole } from "../app/me";
import { pathLabel, runLink } from "../run/places";
import { fetchRun } from "../run/queries";
import { Moment } from "../ui/format";

interface Props {
  run: string;
  node?: string;
  path?: string;
  at: string;
  about?: string;
  /** The run whose page this is on, which needs no naming. */
  shownRun?: string;
}

/** Where an ask or a message comes from, and when. */
export function Origin({ run, node, path, at, about, shownRun }: Props) {
  const linked = useRole("caller") && run !== shownRun;
  const tools = useTools(linked).data;
  const flow = useQuery({
    queryKey: ["runs", "name", run],
    queryFn: async () => (await fetchRun(run)).flow,
    staleTime: "static",
    enabled: linked,
  }).data;
  const place = node && node !== "flow__error" ? node : undefined;
  return (
    <div className="inbox-origin">
      <span className="grow">
        {[
          linked && flow && toolLabel(flow, tools),
          node && (place ?? "The flow's handler"),
          pathLabel(path ?? ""),
          about,
        ]
          .filter(Boolean)
          .join(" · ")}
      </span>
      <Moment at={at} />
      {linked && <Link to={runLink(run, place, path)}>Open run</Link>}
    </div>
  );
}
