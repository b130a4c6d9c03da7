/** One conversation, live. */

import { useMutation } from "@tanstack/react-query";
import { LoaderCircle } from "lucide-react";
import { Fragment, useEffect, useRef } from "react";
import { Link, useSearchParams } from "react-router";
import { cache, refresh } from "../api/cache";
import { api, call } from "../api/client";
import { EraseLink } from "../settings/EraseLink";
import { Badge, Button, ErrorNote, Loading, Note, Segmented } from "../ui";
import { Bubble } from "./Bubble";
import { Composer } from "./Composer";
import { type Channel, type Message, useTranscript } from "./queries";
import { operatorName, Takeover } from "./Takeover";

const ROLES = { operator: "Operator", person: "The person" };

function dayOf(message?: Message): string | undefined {
  return message && new Date(message.at).toLocaleDateString("en", { dateStyle: "full" });
}

export function Thread({ channel, address }: { channel: Channel; address: string }) {
  const { name } = channel;
  const [search, setSearch] = useSearchParams();
  const playing = channel.provider === "api" && search.get("as") === "person";
  const { query, earlier } = useTranscript(name, address);
  const { conversation, messages = [], hasEarlier } = query.data ?? {};
  const operator = conversation?.operator ?? null;
  const log = useRef<HTMLDivElement>(null);

  // The list keeps a slower pace of its own, and should not contradict what is beside it.
  const state = conversation && `${conversation.active_at} ${conversation.busy}`;
  useEffect(() => {
    if (state) void cache.invalidateQueries({ queryKey: ["channels", "conversations"] });
  }, [state]);

  const params = { path: { name } };
  async function sent(request: Promise<{ data?: unknown }>) {
    await call(request);
    void refresh("channels");
    log.current?.scrollTo({ top: 0 });
  }
  const post = (said: { text?: string; button?: string }) =>
    sent(api.POST("/api/channels/{name}/messages", { params, body: { sender: address, text: "", ...said } }));
  const say = (text: string) =>
    sent(
      api.POST("/api/channels/{name}/say", {
        params,
        body: { address, text, operator: operatorName() || operator || "operator" },
      }),
    );
  const tapping = useMutation({ mutationFn: (button: string) => post({ button }) });
  const onTap = playing ? (button: string) => tapping.isPending || tapping.mutate(button) : undefined;

  return (
    <section className="channels-thread" aria-label={`Conversation with ${address}`}>
      <header className="row">
        <h2 className="truncate">{address}</h2>
        {conversation?.busy && (
          <Badge tone="accent">
            <LoaderCircle className="spin" />
            Busy
          </Badge>
        )}
        <span className="grow" />
        <Link to={`/runs?${new URLSearchParams({ channel: name, address })}`}>Its runs</Link>
        {conversation && <Takeover conversation={conversation} />}
        {conversation && <EraseLink of={{ channel: name, address }} />}
      </header>
      {operator !== null && (
        <Note tone="warning">
          Taken over by {operator}. Until it is handed back, the person's messages are held and the flow does not get
          them.
        </Note>
      )}
      {conversation?.opted_out && (
        <Note tone="warning">This person has opted out. Nothing is sent to them until they opt in again.</Note>
      )}
      <ErrorNote error={query.error} onRetry={query.refetch} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it must scroll by keyboard */}
      <div ref={log} className="channels-log" role="log" aria-label="Transcript" tabIndex={0}>
        {!query.data ? (
          !query.error && <Loading />
        ) : (
          <div className="channels-messages">
            <ErrorNote error={earlier.error} />
            {hasEarlier && (
              <Button small busy={earlier.isPending} onClick={() => earlier.mutate()}>
                Show earlier messages
              </Button>
            )}
            {messages.length === 0 && <p className="channels-day">Nothing has been said yet.</p>}
            {messages.map((message, at) => (
              <Fragment key={message.id}>
                {dayOf(message) !== dayOf(messages[at - 1]) && <p className="channels-day">{dayOf(message)}</p>}
                <Bubble channel={name} message={message} onTap={onTap} />
              </Fragment>
            ))}
          </div>
        )}
      </div>
      <footer className="stack tight">
        <ErrorNote error={tapping.error} />
        {channel.provider === "api" && (
          <div className="row">
            <span className="field-hint">Write as</span>
            <Segmented
              label="Write as"
              options={ROLES}
              value={playing ? "person" : "operator"}
              onChange={(as) => setSearch({ address, as }, { replace: true })}
            />
            {playing && operator === null && <span className="field-hint">This starts real runs.</span>}
          </div>
        )}
        {playing ? (
          <Composer
            key="person"
            keptAs={`person.${name}.${address}`}
            label="Message as the person"
            onSend={(text) => post({ text })}
          />
        ) : (
          <Composer
            key="operator"
            keptAs={`operator.${name}.${address}`}
            label="Message to the person"
            locked={operator === null ? "Take the conversation over to write to the person" : undefined}
            onSend={say}
          />
        )}
      </footer>
    </section>
  );
}
