import { useState } from "react";
import { useNavigate } from "react-router";
import { refresh } from "../api/cache";
import { ABSENT, unlessStale } from "../api/stale";
import { recall, remember } from "../run/stored";
import { Field } from "../ui";
import { toast } from "../ui/toast";
import { DeclarationFields } from "./DeclarationFields";
import { isName, NAME_RULE } from "./documents";
import { FormDialog } from "./parts";
import { type Declaration, putState } from "./requests";
import { stateLink } from "./subjects";

export interface Draft {
  name: string;
  declaration: Declaration;
}

const KEPT = "new-state";
const BLANK: Draft = {
  name: "",
  declaration: { schema: { type: "object" }, subject_kinds: ["user"], default_subject_kind: "user" },
};

/** What is typed stays in this tab until it is declared, unless it came `from` a file. */
export function NewState({ from, onClose }: { from?: Draft; onClose: () => void }) {
  const [draft, setDraft] = useState(() => from ?? (recall(sessionStorage, KEPT) as Draft | undefined) ?? BLANK);
  const navigate = useNavigate();
  const { name, declaration } = draft;
  const read = /^\d|-/.test(name) ? `.states["${name}"]` : `.states.${name || "NAME"}`;
  function change(next: Draft) {
    setDraft(next);
    if (!from) remember(sessionStorage, KEPT, next);
  }
  async function declare() {
    if (!isName(name)) throw new Error(`That cannot name a state. ${NAME_RULE}`);
    await unlessStale(
      putState(name, declaration, ABSENT),
      () => `There is already a state “${name}”. Choose another name, or change it in its Declaration tab.`,
    );
    if (!from) remember(sessionStorage, KEPT, undefined);
    toast(`Declared ${name}.`, "success");
    void refresh("states");
    await navigate(stateLink(name));
  }
  return (
    <FormDialog wide title="New state" action="Declare" onSubmit={declare} onClose={onClose}>
      <Field label="Name" hint={`Flows read it as ${read}`} error={name && !isName(name) && NAME_RULE}>
        {(control) => (
          <input
            {...control}
            required
            autoComplete="off"
            spellCheck={false}
            value={name}
            onChange={({ target }) => change({ ...draft, name: target.value.trim() })}
          />
        )}
      </Field>
      <DeclarationFields value={declaration} onChange={(next) => change({ ...draft, declaration: next })} />
    </FormDialog>
  );
}
