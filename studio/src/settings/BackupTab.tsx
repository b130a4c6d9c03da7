import { useMutation } from "@tanstack/react-query";
import { Download, Upload } from "lucide-react";
import { useState } from "react";
import { cache } from "../api/cache";
import { Button, Check, ErrorNote, Field, Loading, Note } from "../ui";
import { download } from "../ui/download";
import { plural } from "../ui/format";
import { type Outcome, restore, take } from "./backup";

export function BackupTab() {
  const [overwrite, setOverwrite] = useState(false);
  const [start, setStart] = useState(false);
  const taking = useMutation({
    mutationFn: async () => download(`stepweave-${new Date().toISOString().slice(0, 10)}.jsonl`, await take()),
  });
  const checking = useMutation({ mutationFn: (file: File) => restore(file) });
  const writing = useMutation({
    mutationFn: (file: File) => restore(file, { write: true, overwrite, start_schedules: start }),
    onSettled: () => void cache.invalidateQueries(),
  });
  const { data: found, variables: file } = checking;
  const differs = Boolean(found?.differing.length);
  function choose(chosen?: File) {
    writing.reset();
    checking.reset();
    setOverwrite(false);
    setStart(false);
    if (chosen) checking.mutate(chosen);
  }
  return (
    <>
      <section className="card stack">
        <h2>Back up</h2>
        <p className="muted">
          Flows with their versions, templates, states with their records, and channels. Secrets, keys, runs and
          conversations are left out. The file is not encrypted.
        </p>
        <Button icon={Download} busy={taking.isPending} onClick={() => taking.mutate()}>
          Download a backup
        </Button>
        <ErrorNote error={taking.error} />
      </section>
      <section className="card stack">
        <h2>Restore</h2>
        <Field label="Backup file" hint="It is checked first. Nothing is written until you press Restore.">
          {(control) => (
            <input
              {...control}
              type="file"
              disabled={writing.isPending}
              onChange={(event) => choose(event.target.files?.[0])}
            />
          )}
        </Field>
        {checking.isPending && <Loading />}
        <ErrorNote error={checking.error ?? writing.error} />
        {writing.isSuccess && <Note tone="success">Restored {file?.name}.</Note>}
        {writing.data && writing.data.paused.length > 0 && (
          <Note tone="warning">
            {plural(writing.data.paused.length, "schedule is", "schedules are")} paused:{" "}
            {writing.data.paused.join(", ")}. Resume each in its flow's Schedules view, or restore again with “Start the
            schedules”.
          </Note>
        )}
        {found && file && !writing.isSuccess && (
          <>
            <Compared found={found} />
            {differs && <Check label="Replace what differs" checked={overwrite} onChange={setOverwrite} />}
            {found.paused.length > 0 && (
              <>
                <Check label="Start the schedules" checked={start} onChange={setStart} />
                <p className="field-hint">
                  Otherwise {plural(found.paused.length, "schedule comes", "schedules come")} back paused, so that no
                  job runs both here and on the source.
                </p>
              </>
            )}
            <Button
              tone={differs ? "danger" : "primary"}
              icon={Upload}
              disabled={differs && !overwrite}
              busy={writing.isPending}
              onClick={() => writing.mutate(file)}
            >
              Restore
            </Button>
          </>
        )}
      </section>
    </>
  );
}

function Compared({ found }: { found: Outcome }) {
  return (
    <>
      <table className="table" aria-label="The backup, compared with what is stored">
        <thead>
          <tr>
            <th>Section</th>
            <th>New</th>
            <th>Same</th>
            <th>Differs</th>
          </tr>
        </thead>
        <tbody>
          {[...found.sections].map(([name, tally]) => (
            <tr key={name}>
              <td>{name.replace("_", " ")}</td>
              <td>{tally.new}</td>
              <td>{tally.same}</td>
              <td>{tally.differing}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {found.differing.length > 0 && (
        <Note tone="warning">
          <p>What is stored differs from the backup, for example:</p>
          {found.differing.map((name) => (
            <p key={name}>{name}</p>
          ))}
        </Note>
      )}
    </>
  );
}
