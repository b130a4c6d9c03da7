import { Link } from "react-router";
import { CLOSED } from "../inbox/AskCard";
import { runLink } from "../run/places";
import { Badge, Button, type Tone } from "../ui";
import { Content } from "./Content";
import { Retry } from "./DeadLetters";
import type { Message } from "./queries";
import { Resend } from "./Resend";

interface Mark {
  label: string;
  tone: Tone;
  about?: string;
}

/** A message that took the usual course needs no mark. */
const STATUSES: Partial<Record<Message["status"], Mark>> = {
  queued: { label: "Queued", tone: "accent" },
  started: { label: "Run under way", tone: "accent" },
  merged: { label: "Merged", tone: "neutral", about: "It became one turn with the message before it." },
  held: { label: "Held", tone: "warning", about: "It came during a takeover, so the flow never got it." },
  ignored: { label: "Ignored", tone: "neutral", about: "It answered no ask and started no run." },
  dead: { label: "Dead letter", tone: "danger" },
  pending: { label: "Sending", tone: "accent" },
  failed: { label: "Not delivered", tone: "danger" },
};

const ASKS: Record<NonNullable<Message["ask_status"]>, Mark> = {
  open: { label: "Awaits an answer", tone: "warning" },
  ...CLOSED,
};

function authorOf({ kind, sender, address }: Message): string | null {
  if (kind === "message") return sender === address ? null : sender;
  return { event: null, operator: sender, send: "Flow", ask: "Flow asked", reply: "Flow replied" }[kind];
}

interface Props {
  channel: string;
  message: Message;
  /** Given while the Studio plays the person. */
  onTap?: (button: string) => void;
}

export function Bubble({ channel, message, onTap }: Props) {
  const { kind, direction, status, ask_status, buttons, run, error, at } = message;
  const marks = [STATUSES[status], kind === "ask" && ask_status && ASKS[ask_status]];
  const tappable = onTap && (!message.ask || ask_status === "open");
  const moment = new Date(at);
  return (
    <article className={`channels-message is-${direction} is-${kind}`}>
      <span className="unseen">{direction === "in" ? "Received:" : "Sent:"}</span>
      <div className="channels-bubble">
        <Content message={message} />
        {buttons.length > 0 && (
          <div className="inbox-suggestions">
            {buttons.map(({ label, value }) =>
              tappable ? (
                <Button key={value} small onClick={() => onTap(value)}>
                  {label}
                </Button>
              ) : (
                <span key={value} className="channels-option">
                  {label}
                </span>
              ),
            )}
          </div>
        )}
      </div>
      {error && (
        <p className="channels-error">
          {status === "handled" && "The turn failed: "}
          {error}
        </p>
      )}
      <footer>
        {authorOf(message) && <span className="truncate">{authorOf(message)}</span>}
        <time dateTime={at} title={moment.toLocaleString()}>
          {moment.toLocaleTimeString(undefined, { timeStyle: "short" })}
        </time>
        {direction === "in" && message.ask && <span>In answer to an ask</span>}
        {marks.map(
          (mark) =>
            mark && (
              <span key={mark.label} title={mark.about}>
                <Badge tone={mark.tone}>{mark.label}</Badge>
              </span>
            ),
        )}
        {run && <Link to={runLink(run)}>Open run</Link>}
        {status === "dead" && <Retry channel={channel} turn={message} />}
        {status === "failed" && (!message.ask || ask_status === "open") && (
          <Resend channel={channel} message={message} />
        )}
      </footer>
    </article>
  );
}
