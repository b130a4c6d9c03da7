import { useMutation } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { cache } from "../api/cache";
import { api, call, orNull } from "../api/client";
import { ABSENT, changedMeanwhile, unlessStale } from "../api/stale";
import { Button, Confirm, Field } from "../ui";
import { toast } from "../ui/toast";
import { Connect } from "./Connect";
import { type ChannelDocument, faultsOf, isSame, tidied, withoutSecrets } from "./document";
import { Section, useKept } from "./parts";
import { type Channel, fetchChannel, saveChannel } from "./queries";
import { RouteFields } from "./RouteFields";
import { SaveError } from "./SaveError";
import { SettingsFields } from "./SettingsFields";

interface Kept {
  /** The saved channel that the edits began from. */
  base: ChannelDocument;
  etag?: string;
  doc: ChannelDocument;
}

/** Unsaved settings. Without any, the form follows the saved channel. */
export function useDraft(channel: Channel) {
  const [kept, keep] = useKept<Kept>(`draft.${channel.name}`, ({ doc, ...rest }) => ({
    ...rest,
    doc: { ...doc, settings: withoutSecrets(doc.settings) },
  }));
  // Edits that were all undone must not hold on to a channel that has changed since.
  const stale = kept && isSame(kept.doc, kept.base) && !isSame(kept.base, channel);
  const { base, etag, doc } = (!stale && kept) || { base: tidied(channel), etag: channel.etag, doc: tidied(channel) };
  return { base, etag, doc, keep, changed: !isSame(doc, channel) };
}

export function Settings({ channel, draft }: { channel: Channel; draft: ReturnType<typeof useDraft> }) {
  const { name } = channel;
  const { base, etag, doc, keep, changed } = draft;
  const [discards, setDiscards] = useState(0);
  const saving = useMutation({
    mutationFn: () =>
      unlessStale(saveChannel(name, tidied(doc), etag ?? ABSENT), async () => {
        const current = await orNull(fetchChannel(name));
        if (current) cache.setQueryData(["channels", "one", name], current);
        keep({ base: tidied(current ?? base), etag: current?.etag ?? ABSENT, doc });
        return changedMeanwhile("channel", current !== null);
      }),
    onSuccess() {
      keep(undefined);
      toast("Channel saved.", "success");
    },
  });
  const change = (changes: Partial<ChannelDocument>) => keep({ base, etag, doc: { ...doc, ...changes } });
  function discard() {
    keep(undefined);
    saving.reset();
    setDiscards(discards + 1);
  }
  const faults = faultsOf(saving.error);
  return (
    <div className="channels-settings">
      <form
        key={discards}
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (changed && !saving.isPending) saving.mutate();
        }}
      >
        <div className="stack" inert={saving.isPending}>
          <RouteFields
            channel={name}
            provider={doc.provider}
            value={doc.route ?? {}}
            onChange={(route) => change({ route })}
            faults={faults}
          />
          <SettingsFields
            provider={doc.provider}
            value={doc.settings}
            onChange={(settings) => change({ settings })}
            faults={faults}
          />
        </div>
        <footer className="channels-save">
          <SaveError error={saving.error} />
          <div className="row">
            <span className="grow muted">{changed ? "You have unsaved changes." : "No unsaved changes."}</span>
            {changed && <Button onClick={discard}>Discard</Button>}
            <Button type="submit" tone="primary" disabled={!changed} busy={saving.isPending}>
              Save
            </Button>
          </div>
        </footer>
      </form>
      <div className="stack">
        <Connect channel={channel} />
        <Deletion name={name} onDeleted={() => keep(undefined)} />
      </div>
    </div>
  );
}

function Deletion({ name, onDeleted }: { name: string; onDeleted: () => void }) {
  const navigate = useNavigate();
  const [typed, setTyped] = useState<string>();
  async function remove() {
    if (typed?.trim() !== name) throw new Error(`Type ${name} to delete the channel.`);
    await call(api.DELETE("/api/channels/{name}", { params: { path: { name } } }));
    onDeleted();
    cache.removeQueries({ queryKey: ["channels"] });
    void navigate("/channels", { replace: true });
    toast("Channel deleted.");
  }
  return (
    <Section title="Delete" about="The channel's conversations go with it.">
      <Button icon={Trash2} onClick={() => setTyped("")}>
        Delete channel
      </Button>
      {typed !== undefined && (
        <Confirm title={`Delete ${name}?`} action="Delete" onConfirm={remove} onClose={() => setTyped(undefined)}>
          <p>
            Its conversations, transcripts and dead letters are deleted for good, and its URLs stop working. Runs stay,
            and their open asks can still be answered in the inbox.
          </p>
          <Field label="Type the channel's name to confirm">
            {(control) => (
              <input {...control} autoComplete="off" value={typed} onChange={(event) => setTyped(event.target.value)} />
            )}
          </Field>
        </Confirm>
      )}
    </Section>
  );
}
