import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { refresh } from "../api/cache";
import { api, call } from "../api/client";
import type { Role } from "../app/me";
import { Copyable } from "../channels/parts";
import { Button, Check, Dialog, ErrorNote, Field, Note, Segmented } from "../ui";

const LABELS = { approver: "Approver", caller: "Caller", operator: "Operator", author: "Author", admin: "Admin" };
const ABOUT = {
  approver: "Has the inbox and nothing else: answers its asks and reads its messages.",
  caller: "Starts runs and follows its own. Answers their asks, but a confirm only if that names the key.",
  operator: "Starts, reads and steers all runs, answers asks, edits records and takes over conversations.",
  author: "Does what an operator does, and changes flows, templates, states and bindings.",
  admin: "Does what an author does, manages keys and channels, and erases data.",
};

export function NewKey({ onClose }: { onClose: () => void }) {
  const [name, setName] = useState("");
  const [role, setRole] = useState<Role>("caller");
  const [limited, setLimited] = useState(false);
  const [typed, setTyped] = useState("");
  const flows = limited && role !== "admin" ? typed.split(/[\s,]+/).filter(Boolean) : null;
  const making = useMutation({
    mutationFn: () => call(api.POST("/api/keys", { body: { name: name.trim(), role, flows } })),
    onSuccess: () => refresh("keys"),
    gcTime: 0,
  });
  if (making.data) {
    const done = (
      <Button tone="primary" onClick={onClose}>
        Done
      </Button>
    );
    return (
      <Dialog key="made" title={`The key ${making.data.name}`} onClose={onClose} actions={done}>
        <Note tone="warning">Copy it now. It cannot be shown again.</Note>
        <Copyable label="Key" text={making.data.key} />
      </Dialog>
    );
  }
  return (
    <Dialog
      title="New key"
      onClose={onClose}
      onSubmit={() => making.isPending || making.mutate()}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" tone="primary" busy={making.isPending}>
            Make the key
          </Button>
        </>
      }
    >
      <Field label="Name" hint="Answers are recorded under it, and an ask's answerers name it.">
        {(control) => <input {...control} required value={name} onChange={(event) => setName(event.target.value)} />}
      </Field>
      <div className="field">
        <span className="field-label">Role</span>
        <Segmented label="Role" options={LABELS} value={role} onChange={setRole} />
        <p className="field-hint">{ABOUT[role]}</p>
      </div>
      {role !== "admin" && <Check label="Limit it to given flows" checked={limited} onChange={setLimited} />}
      {flows && (
        <Field label="Flows" hint="Their names, separated by commas. States, channels and templates are then closed.">
          {(control) => (
            <input {...control} required value={typed} onChange={(event) => setTyped(event.target.value)} />
          )}
        </Field>
      )}
      <ErrorNote error={making.error} />
    </Dialog>
  );
}
