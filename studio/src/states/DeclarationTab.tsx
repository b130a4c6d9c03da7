import { useMutation } from "@tanstack/react-query";
import { Download, Trash2 } from "lucide-react";
import { useState } from "react";
import { flushSync } from "react-dom";
import { Link, useNavigate } from "react-router";
import { cache, refresh } from "../api/cache";
import { api, call } from "../api/client";
import { ABSENT, changedMeanwhile, unlessStale } from "../api/stale";
import { stringify } from "../json/lossless";
import { Button, Confirm, Dialog, Field, Note } from "../ui";
import { download } from "../ui/download";
import { plural } from "../ui/format";
import { toast } from "../ui/toast";
import { DeclarationFields } from "./DeclarationFields";
import { declarationIn, declarationOf } from "./documents";
import { Card, FileButton, Refusal, SchemaView, Unsaved } from "./parts";
import { type Declaration, fetchState, putState, type State, useBindingsOf } from "./requests";
import { stateLink } from "./subjects";

export function DeclarationTab({ state }: { state: State }) {
  const { name } = state;
  const saved = declarationOf(state);
  /** `etag` is that of the saved state which the user knows of. */
  const [edit, setEdit] = useState<{ value: Declaration; etag: string }>();
  const [resets, setResets] = useState(0);
  const [deleting, setDeleting] = useState(false);
  const value = edit?.value ?? saved;
  const changed = stringify(value) !== stringify(saved);
  const change = (next: Declaration) => setEdit({ value: next, etag: edit?.etag ?? state.etag });
  const know = (etag: string) => setEdit((latest) => latest && { ...latest, etag });

  const saving = useMutation({
    async mutationFn() {
      const { etag } = await unlessStale(putState(name, value, edit?.etag ?? state.etag), async () => {
        const now = await fetchState(name);
        know(now?.etag ?? ABSENT);
        return changedMeanwhile("state", now !== null);
      });
      know(etag);
      await refresh("states");
      setEdit((latest) => (latest?.value === value ? undefined : latest));
      toast("Saved the declaration.", "success");
    },
  });
  const reading = useMutation({ mutationFn: declarationIn, onSuccess: change });
  function discard() {
    setEdit(undefined);
    setResets(resets + 1);
    saving.reset();
    reading.reset();
    void refresh("states");
  }

  const files = (
    <>
      <FileButton small onFile={reading.mutate}>
        Load from a file
      </FileButton>
      <Button small icon={Download} onClick={() => download(`${name}.state.json`, `${stringify(value, 2)}\n`)}>
        Download
      </Button>
    </>
  );
  return (
    <div className="states-columns">
      <Card title="Declaration" actions={files}>
        <Refusal error={reading.error} />
        <form
          key={resets}
          className="stack"
          onSubmit={(event) => {
            event.preventDefault();
            if (changed) saving.mutate();
          }}
        >
          <DeclarationFields value={value} onChange={change} />
          <Refusal error={saving.error} />
          <div className="row">
            <Button type="submit" tone="primary" disabled={!changed} busy={saving.isPending}>
              Save
            </Button>
            {changed && <Button onClick={discard}>Discard changes</Button>}
          </div>
        </form>
        {changed && <Unsaved />}
      </Card>
      <div className="stack">
        <div className="card stack tight">
          <SchemaView label="Effective schema" schema={state.effective_schema} />
          <p className="field-hint">The saved schema with the attached templates in their places.</p>
        </div>
        <Card title="Delete this state">
          <p className="muted">Its records go with it. A state that a node binds cannot be deleted.</p>
          <Button icon={Trash2} onClick={() => setDeleting(true)}>
            Delete state
          </Button>
        </Card>
      </div>
      {deleting && <DeleteState name={name} onDeleted={() => setEdit(undefined)} onClose={() => setDeleting(false)} />}
    </div>
  );
}

function DeleteState({ name, onDeleted, onClose }: { name: string; onDeleted: () => void; onClose: () => void }) {
  const [typed, setTyped] = useState("");
  const bound = useBindingsOf(name).data?.length;
  const navigate = useNavigate();
  async function remove() {
    if (typed.trim() !== name) throw new Error(`Type ${name} to go ahead.`);
    const { records } = await call(api.DELETE("/api/states/{name}", { params: { path: { name } } }));
    toast(`Deleted ${name} and its ${plural(records, "record")}.`);
    // At once, or unsaved changes would hold up leaving the page.
    flushSync(onDeleted);
    await cache.invalidateQueries({ queryKey: ["states"], refetchType: "none" });
    await navigate("/states");
  }
  if (bound)
    return (
      <Dialog title={`${name} is in use`} onClose={onClose} actions={<Button onClick={onClose}>Cancel</Button>}>
        <Note tone="warning">
          {plural(bound, "node binds", "nodes bind")} this state. Remove it from their bindings first.
        </Note>
        <Link to={stateLink(name, { tab: "bindings" })}>See where it is used</Link>
      </Dialog>
    );
  return (
    <Confirm title={`Delete ${name}?`} action="Delete" onConfirm={remove} onClose={onClose}>
      <p>This deletes the state and all its records, with their aliases and audit trails. It cannot be undone.</p>
      <Field label="Type the state's name to confirm">
        {(control) => (
          <input {...control} autoComplete="off" value={typed} onChange={({ target }) => setTyped(target.value)} />
        )}
      </Field>
    </Confirm>
  );
}
