import { useQuery } from "@tanstack/react-query";
import {
  Activity,
  Compass,
  Database,
  Inbox,
  LogOut,
  type LucideIcon,
  MessagesSquare,
  Settings,
  SunMoon,
  Workflow,
  Wrench,
} from "lucide-react";
import { NavLink, Outlet, useRouteError } from "react-router";
import { cache } from "../api/cache";
import { api, call } from "../api/client";
import { signOut } from "../api/session";
import { Empty, ErrorNote, IconButton, Page } from "../ui";
import { Guarded, HomeLink } from "./Guarded";
import logo from "./logo.svg";
import { mayVisit, useMe } from "./me";
import { toggleTheme } from "./theme";

const MOST_COUNTED = 99;

export function Shell() {
  const asks = useQuery({
    queryKey: ["asks", "count"],
    queryFn: () => call(api.GET("/api/asks", { params: { query: { status: "open", limit: MOST_COUNTED } } })),
    refetchInterval: 15_000,
  }).data;
  const me = useMe().data;
  const leave = () => {
    signOut();
    cache.clear();
  };
  return (
    <div className="shell">
      <nav className="rail" aria-label="Main">
        <img src={logo} alt="Stepweave" width={30} height={30} />
        <Place to="/flows" icon={Workflow} label="Flows" />
        <Place to="/runs" icon={Activity} label="Runs" />
        <Place
          to="/inbox"
          icon={Inbox}
          label="Inbox"
          count={asks?.items.length ? `${asks.items.length}${asks.next_cursor ? "+" : ""}` : ""}
        />
        <Place to="/states" icon={Database} label="States" />
        <Place to="/channels" icon={MessagesSquare} label="Channels" />
        <Place to="/tools" icon={Wrench} label="Tools" />
        <span className="grow" />
        <Place to="/settings" icon={Settings} label="Settings" />
        <IconButton icon={SunMoon} label="Switch between light and dark" onClick={toggleTheme} />
        {me && (
          <p
            className="rail-me"
            title={`${me.name}, ${me.role}${me.flows ? `, limited to ${me.flows.join(", ")}` : ""}`}
          >
            <span className="unseen">Signed in as </span>
            <strong>{me.name}</strong> {me.role !== me.name && <span>{me.role}</span>}
          </p>
        )}
        <IconButton icon={LogOut} label="Sign out" onClick={leave} />
      </nav>
      <main>
        <Guarded>
          <Outlet />
        </Guarded>
      </main>
    </div>
  );
}

function Place({ to, icon: Icon, label, count }: { to: string; icon: LucideIcon; label: string; count?: string }) {
  const me = useMe().data;
  if (me && !mayVisit(me, to)) return null;
  return (
    <NavLink to={to}>
      <Icon />
      {label}
      {count && <span className="rail-count">{count}</span>}
    </NavLink>
  );
}

export function NoSuchPage() {
  return (
    <Page title="Not found">
      <Empty icon={Compass} title="There is no such page">
        <HomeLink />
      </Empty>
    </Page>
  );
}

export function Broken() {
  return (
    <Page title="This page failed">
      <ErrorNote error={useRouteError() as Error} onRetry={() => location.reload()} />
      <p className="muted">Your drafts are kept.</p>
    </Page>
  );
}
