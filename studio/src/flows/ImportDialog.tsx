import { CircleCheck, CircleHelp, CircleSlash, CircleX, LoaderCircle, TriangleAlert, Upload } from "lucide-react";
import { useEffect, useState } from "react";
import { Link, useNavigate } from "react-router";
import { ApiError } from "../api/client";
import type { Api } from "../api/types";
import { readDraft, writeDraft } from "../editor/drafts";
import type { Flow } from "../flow/types";
import { statesBound } from "../reading/pieces";
import { Badge, Button, Check, Confirm, Dialog, ErrorNote } from "../ui";
import { plural } from "../ui/format";
import { toast } from "../ui/toast";
import { findingsOf, type Imported, type useImport } from "./importing";

type Importing = ReturnType<typeof useImport>;
type RowProps = Pick<Importing, "send" | "leave"> & { one: Imported };

const MARKS = {
  working: <LoaderCircle className="spin muted" />,
  asking: <CircleHelp className="warning" />,
  left: <CircleSlash className="muted" />,
  saved: <CircleCheck className="success" />,
  failed: <CircleX className="danger" />,
};

export function ImportDialog({ files, send, leave, clear }: Importing) {
  const count = (status: Imported["status"]) => files.filter((one) => one.status === status).length;
  return (
    <Dialog
      wide
      title="Import"
      onClose={clear}
      actions={
        <>
          <span className="grow muted flows-progress" role="status">
            {count("saved")} of {plural(files.length, "file")} imported
          </span>
          <Button onClick={clear}>{count("asking") || count("working") ? "Skip the rest" : "Done"}</Button>
        </>
      }
    >
      <ul className="flows-imports">
        {files.map((one, at) => (
          <li key={at} aria-label={one.file.name}>
            {MARKS[one.status]}
            <div className="stack tight grow">
              <h3>{one.file.name}</h3>
              {one.status === "asking" && <Question one={one} send={send} leave={leave} />}
              {one.status === "left" && <p className="muted">Skipped.</p>}
              {one.status === "saved" && one.saved && <Outcome one={one} saved={one.saved} />}
              {one.status === "failed" && <Refusal one={one} send={send} leave={leave} />}
            </div>
          </li>
        ))}
      </ul>
    </Dialog>
  );
}

function Question({ one, send, leave }: RowProps) {
  const [attach, setAttach] = useState(true);
  const { existing, doc } = one;
  const carried = Object.keys(doc?.state_bindings ?? {}).length;
  return (
    <>
      {existing && (
        <p>
          There is already a {existing.kind === "node" ? "preset" : "flow"} <code>{existing.name}</code>. This file
          would become its version {existing.version + 1}, and the earlier ones stay in its history.
          {doc?.kind !== existing.kind && ` It would turn into a ${doc?.kind === "node" ? "preset" : "flow"}.`}
        </p>
      )}
      {carried > 0 && (
        <>
          <p>
            It carries {plural(carried, "binding")}, which can be attached to the states of the same names here.
            {existing && " That removes the flow's other bindings."}
          </p>
          <Check label="Re-attach the bindings" checked={attach} onChange={setAttach} />
        </>
      )}
      <div className="row">
        <Button small tone="primary" onClick={() => send({ ...one, choice: { attach: attach && carried > 0 } })}>
          {existing ? "Add a version" : "Import"}
        </Button>
        <Button small onClick={() => leave(one)}>
          Skip
        </Button>
      </div>
    </>
  );
}

function Outcome({ one, saved }: { one: Imported; saved: Api["Saved"] }) {
  return (
    <>
      <p>
        Saved <Link to={`/flows/${saved.name}`}>{saved.name}</Link> as version {saved.version}.
        {saved.kind === "node"
          ? " It is a preset, so it went to the editor's palette and is not listed here."
          : !one.existing && one.doc?.folder && ` The file puts it in the folder ${one.doc.folder}.`}
      </p>
      <ErrorNote error={one.error} />
      {saved.bindings && saved.bindings.length > 0 && (
        <table className="table" aria-label="Re-attach report">
          <thead>
            <tr>
              <th>Node</th>
              <th>States</th>
              <th>Binding</th>
            </tr>
          </thead>
          <tbody>
            {saved.bindings.map(({ node, attached, reason, change }) => (
              <tr key={node}>
                <th scope="row">
                  <code>{node}</code>
                </th>
                <td>
                  {one.doc &&
                    statesBound(one.doc, node)
                      .map((bound) => bound.state)
                      .join(", ")}
                </td>
                <td>
                  <Badge tone={attached ? "success" : "warning"}>
                    {attached ? "Attached" : change === "removed" ? "Removed" : "Not attached"}
                  </Badge>{" "}
                  {one.choice?.attach ? reason : "You chose not to."}
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
      <Findings findings={saved.warnings} tone="warning" />
    </>
  );
}

function Refusal({ one, send }: RowProps) {
  const findings = findingsOf(one);
  const status = one.error instanceof ApiError ? one.error.status : undefined;
  return (
    <>
      <p className="danger">
        {findings.length ? `Not imported, because it has ${plural(findings.length, "error")}.` : one.error?.message}
      </p>
      <Findings findings={findings} tone="danger" />
      {status === 422 && one.doc && <OpenAsDraft doc={one.doc} one={one} />}
      {status !== undefined && status !== 422 && status !== 413 && (
        <Button small onClick={() => send(one)}>
          Try again
        </Button>
      )}
    </>
  );
}

function OpenAsDraft({ doc, one: { existing, folder } }: { doc: Flow; one: Imported }) {
  const [asking, setAsking] = useState(false);
  const navigate = useNavigate();
  function open() {
    const filed = folder && doc.kind === "flow" && !existing && !doc.folder;
    try {
      writeDraft({ version: existing?.version ?? 0, doc: filed ? { ...doc, folder } : doc });
      navigate(`/flows/${doc.name}`);
    } catch {
      toast("The browser has no room to keep this draft.", "danger");
    }
  }
  return (
    <>
      <Button small onClick={() => (readDraft(doc.name) ? setAsking(true) : open())}>
        Open as a draft
      </Button>
      {asking && (
        <Confirm title="Replace your draft?" action="Replace" onConfirm={open} onClose={() => setAsking(false)}>
          You have an unsaved draft of {doc.name}. Opening this file discards it.
        </Confirm>
      )}
    </>
  );
}

function Findings({ findings, tone }: { findings: Api["Finding"][]; tone: "warning" | "danger" }) {
  const Mark = tone === "danger" ? CircleX : TriangleAlert;
  return [...new Set(findings.map((one) => one.message))].map((message) => (
    <p key={message} className="flows-finding">
      <Mark className={tone} />
      {message}
    </p>
  ));
}

/** Takes files that are dropped anywhere in the window. */
export function DropZone({ onFiles }: { onFiles: (files: File[]) => void }) {
  const [over, setOver] = useState(false);
  useEffect(() => {
    function dragged(event: DragEvent) {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setOver(event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null));
      if (event.type === "drop") onFiles([...event.dataTransfer.files]);
    }
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const)
      window.addEventListener(type, dragged, { signal: listening.signal });
    return () => listening.abort();
  }, [onFiles]);
  return (
    over && (
      <div className="flows-drop">
        <Upload />
        Drop flow files to import them
      </div>
    )
  );
}
