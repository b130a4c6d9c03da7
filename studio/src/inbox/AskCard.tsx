import "./inbox.css";
import { useMutation } from "@tanstack/react-query";
import { useId, useMemo, useState } from "react";
import { refresh } from "../api/cache";
import { ApiError, api, call } from "../api/client";
import { answerRefusal, useMe } from "../app/me";
import { recall, remember } from "../run/stored";
import { Badge, Button, ErrorNote, Note, type Tone } from "../ui";
import { Moment, plural } from "../ui/format";
import { toast } from "../ui/toast";
import { LongText } from "../values/Text";
import { ValueView } from "../values/ValueView";
import { ANSWERS, type Ask } from "./answers";
import { Media } from "./Media";
import { Origin } from "./Origin";

export const CLOSED = {
  answered: { label: "Answered", tone: "success" },
  expired: { label: "Expired", tone: "warning" },
  exhausted: { label: "Out of attempts", tone: "danger" },
  withdrawn: { label: "Withdrawn", tone: "neutral" },
} satisfies Record<string, { label: string; tone: Tone }>;

interface Props {
  ask: Ask;
  shownRun?: string;
  /** True once someone works on the ask, and false once they are done with it. */
  onHold?: (held: boolean) => void;
}

/** An ask of any format, to be answered in place while it is open. What is typed survives a reload. */
export function AskCard({ ask, shownRun, onHold }: Props) {
  const { id, status } = ask;
  const heading = useId();
  const [draft, setDraft] = useState(() => recall(sessionStorage, `answer.${id}`));
  function keep(next: unknown) {
    setDraft(next);
    remember(sessionStorage, `answer.${id}`, next);
  }
  function release() {
    keep(undefined);
    onHold?.(false);
  }
  const sending = useMutation({
    mutationFn: (answer: unknown) =>
      call(api.POST("/api/asks/{id}/answer", { params: { path: { id } }, body: { answer } })),
    onMutate: () => onHold?.(true),
    async onSuccess() {
      toast("Answer sent.", "success");
      onHold?.(false);
      await refresh("asks", "runs");
      release();
    },
    onError: () => void refresh("asks", "runs"),
  });
  const tooLate = sending.error instanceof ApiError && sending.error.status === 409;
  const faults = useMemo(
    () => (sending.error instanceof ApiError ? sending.error.problem.errors?.filter((one) => "path" in one) : []),
    [sending.error],
  );
  const unsent = status !== "open" && !sending.isPending && (draft !== undefined || sending.isError);
  const me = useMe().data;
  const refusal = me && answerRefusal(me, ask);
  const Answer = ANSWERS[ask.format];
  return (
    <article className={`inbox-card ${status === "open" ? "is-open" : ""}`} aria-labelledby={heading}>
      <Origin run={ask.run} node={ask.node} path={ask.path} at={ask.created_at} shownRun={shownRun} />
      <h2 id={heading} className="value-text">
        <LongText text={ask.question} first={4000} />
      </h2>
      <Media media={ask.media} />
      {status === "open" && refusal && <Note>{refusal}</Note>}
      {status === "open" && !refusal && (
        <Answer
          ask={ask}
          draft={draft}
          busy={sending.isPending}
          faults={faults}
          onSend={(answer) => sending.isPending || sending.mutate(answer)}
          onDraft={(next) => {
            keep(next);
            onHold?.(true);
          }}
        />
      )}
      {tooLate || (unsent && !sending.isError) ? (
        <Note tone="danger">This ask was already closed, so your answer was not sent.</Note>
      ) : (
        <ErrorNote error={sending.error} />
      )}
      {status === "open" ? <Terms ask={ask} /> : <Closing ask={ask} {...CLOSED[status]} />}
      {unsent && draft !== undefined && <ValueView label="What you typed" value={draft} />}
      {status !== "open" && !sending.isPending && (unsent || onHold) && (
        <div className="row">
          <Button
            small
            onClick={() => {
              sending.reset();
              release();
            }}
          >
            Dismiss
          </Button>
        </div>
      )}
    </article>
  );
}

function Terms({ ask }: { ask: Ask }) {
  return (
    <div className="inbox-terms">
      {ask.deadline && (
        <span>
          Expires <Moment at={ask.deadline} />
        </span>
      )}
      {ask.format !== "confirm" && ask.format !== "external" && (
        <span>{plural(ask.attempts_left, "attempt")} left</span>
      )}
      {ask.answerers && <span>Only for {ask.answerers.join(", ")}</span>}
      {ask.channel && (
        <span>
          Put to {ask.recipient} on {ask.channel}
        </span>
      )}
    </div>
  );
}

function Closing({ ask, label, tone }: { ask: Ask; label: string; tone: Tone }) {
  const { answer, answered_by: by, closed_at } = ask;
  const plain = ask.format === "confirm" ? (answer ? "Yes" : "No") : typeof answer === "string" && answer;
  return (
    <>
      {ask.status === "answered" &&
        (plain ? (
          <p className="inbox-answer value-text">
            <LongText text={plain} />
          </p>
        ) : (
          <ValueView label="Answer" value={answer} schema={ask.schema} />
        ))}
      <div className="inbox-terms">
        <Badge tone={tone}>{label}</Badge>
        {by && <span>{by === "api" ? "Through the Studio or the API" : `By ${by}`}</span>}
        {closed_at && <Moment at={closed_at} />}
      </div>
    </>
  );
}
