import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { Link, type LinkProps, Navigate, useLocation } from "react-router";
import { Empty, Loaded, Page } from "../ui";
import { homeOf, mayVisit, refusal, useMe } from "./me";

export function Home() {
  return <Loaded query={useMe()}>{(me) => <Navigate to={`/${homeOf(me)}`} replace />}</Loaded>;
}

export function HomeLink() {
  const me = useMe().data;
  return me && <Link to={`/${homeOf(me)}`}>Go to the {homeOf(me)}</Link>;
}

/** A link where the key can follow it, and else only its text. */
export function GuardedLink(props: LinkProps & { to: string }) {
  const me = useMe().data;
  return me && mayVisit(me, props.to) ? <Link {...props} /> : <span title={props.title}>{props.children}</span>;
}

/** Says once why a place is closed, where its page would show a refusal for each request. */
export function Guarded({ children }: { children: ReactNode }) {
  const { data: me, isFetched } = useMe();
  const { pathname } = useLocation();
  if (!isFetched) return null;
  const why = me && refusal(me, pathname);
  if (!why) return children;
  return (
    <Page title="Not allowed">
      <Empty icon={Lock} title="Your key cannot open this page">
        <p>{why} An admin can make you another key.</p>
        <HomeLink />
      </Empty>
    </Page>
  );
}
