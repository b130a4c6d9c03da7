import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "react-router";
import type { JsonObject } from "../json/lossless";
import { Button, Field, Page } from "../ui";
import { faultsOf, NAME, NAME_RULE, type Route, tidied, withoutSecrets } from "./document";
import { channelLink, ProviderMark, Section, useKept } from "./parts";
import { PROVIDERS, type ProviderName } from "./providers";
import { saveChannel, useChannels } from "./queries";
import { RouteFields } from "./RouteFields";
import { SaveError } from "./SaveError";
import { SettingsFields } from "./SettingsFields";

interface Draft {
  name: string;
  provider: ProviderName;
  /** Each provider's own, so that a look at another loses nothing. */
  settings: Partial<Record<ProviderName, JsonObject>>;
  route: Route;
}

const BLANK: Draft = { name: "", provider: "web", settings: {}, route: {} };

function storable(draft: Draft): Draft {
  const settings = Object.entries(draft.settings).map(([provider, own]) => [provider, withoutSecrets(own)]);
  return { ...draft, settings: Object.fromEntries(settings) };
}

export function NewChannel() {
  const navigate = useNavigate();
  const [draft = BLANK, keep] = useKept("new", storable);
  const { provider, route } = draft;
  const name = draft.name.trim();
  const settings = draft.settings[provider] ?? {};
  const taken = useChannels().data?.some((one) => one.name === name);
  const problem = taken ? "A channel with this name exists. Choose another." : name && !NAME.test(name) && NAME_RULE;
  const creating = useMutation({
    async mutationFn() {
      if (problem || !name) throw new Error(problem || "Give the channel a name.");
      return saveChannel(name, tidied({ provider, settings, route }));
    },
    onSuccess: () => leave(channelLink(name, { tab: "settings" })),
  });
  function leave(to: string) {
    keep(undefined);
    void navigate(to, { replace: true });
  }
  const change = (changes: Partial<Draft>) => keep({ ...draft, ...changes });
  const faults = faultsOf(creating.error);
  return (
    <Page title="New channel" under={{ to: "/channels", label: "Channels" }}>
      <form
        className="stack channels-new"
        onSubmit={(event) => {
          event.preventDefault();
          if (!creating.isPending) creating.mutate();
        }}
      >
        <Section title="Channel">
          <Field label="Name" hint="It is part of the channel's URLs, and cannot be changed later." error={problem}>
            {(control) => (
              <input
                {...control}
                required
                autoComplete="off"
                spellCheck={false}
                value={draft.name}
                onChange={(event) => change({ name: event.target.value })}
              />
            )}
          </Field>
          <fieldset className="field">
            <legend className="field-label">Provider</legend>
            <div className="channels-providers">
              {(Object.keys(PROVIDERS) as ProviderName[]).map((key) => (
                <label key={key}>
                  <ProviderMark provider={key} />
                  <span className="grow">
                    <b>{PROVIDERS[key].label}</b> <span className="field-hint">{PROVIDERS[key].about}</span>
                  </span>
                  <input
                    type="radio"
                    name="provider"
                    checked={key === provider}
                    onChange={() => {
                      creating.reset();
                      change({ provider: key });
                    }}
                  />
                </label>
              ))}
            </div>
          </fieldset>
        </Section>
        <RouteFields
          channel={name}
          provider={provider}
          value={route}
          onChange={(next) => change({ route: next })}
          faults={faults}
        />
        <SettingsFields
          key={provider}
          provider={provider}
          value={settings}
          onChange={(next) => change({ settings: { ...draft.settings, [provider]: next } })}
          faults={faults}
        />
        <footer className="channels-save">
          <SaveError error={creating.error} />
          <div className="row">
            <span className="grow" />
            <Button onClick={() => leave("/channels")}>Cancel</Button>
            <Button type="submit" tone="primary" busy={creating.isPending}>
              Create channel
            </Button>
          </div>
        </footer>
      </form>
    </Page>
  );
}
