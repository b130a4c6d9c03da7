import type { Schema } from "../api/types";
import { patched } from "../flow/edits";
import { humane } from "../forms/schema";
import { Button, Field } from "../ui";
import { Fields, Others, useNodeArguments, useRest } from "./arguments/Arguments";
import { isGiven } from "./arguments/model";
import { More, Section, Setting, TEXT } from "./controls";
import { bound, type NodeProps, setNode } from "./editing";
import { useNotes } from "./findings";
import { AgentContract } from "./OutputTab";
import { SchemaEditor } from "./SchemaEditor";
import { AgentTools } from "./ToolPicker";

const TUNING = ["settings", "fallback_models"];

/** What an agent and a router both have. `first` are the arguments that are always on screen. */
export function ModelCall({ node, first }: NodeProps & { first: string[] }) {
  const form = useNodeArguments(node, "agent");
  const { above, below } = useRest({ form });
  const folded = ["system", "model", ...TUNING, ...(node.type === "agent" ? ["any_recipient"] : [])].filter(
    (name) => !first.includes(name),
  );
  const filled = folded.some((name) => isGiven(form.args, name)) || node.transport != null || node.session_key != null;
  return (
    <>
      {above}
      <Fields form={form} names={first} />
      <Others form={form} shown={[...first, ...folded]} />
      <More title="Model settings" filled={filled}>
        <Fields form={form} names={folded} />
        <Setting
          label="Transport"
          at="transport"
          hint="A batch costs half, and may take a day."
          placeholder="As the run"
          schema={{ enum: ["live", "batch"] }}
          {...bound(node, "transport")}
        />
        {node.type === "agent" && (
          <Setting
            label="Session key"
            at="session_key"
            hint="Calls under one key remember each other. Each conversation or sender has a session of its own."
            schema={TEXT}
            {...bound(node, "session_key")}
          />
        )}
      </More>
      {below}
    </>
  );
}

export function AgentSettings({ node }: NodeProps) {
  return (
    <>
      <ModelCall node={node} first={["prompt", "system", "model"]} />
      <AgentTools value={node.tools} onChange={(tools) => setNode(node, { tools })} />
      <StructuredOutput node={node} />
      <AgentContract node={node} />
    </>
  );
}

function StructuredOutput({ node }: NodeProps) {
  const schema: Schema | null | undefined = node.output_schema;
  const set = (output_schema?: Schema) => setNode(node, { output_schema }, "output_schema");
  const notes = useNotes("output_schema");
  const title = typeof schema?.title === "string" ? schema.title : "";
  const untitled = !title.trim() && "A title is required. It names the answer for the model.";
  return (
    <Section title="Structured output" hint="With a schema, the agent gives an object that fits it instead of text.">
      {schema ? (
        <>
          <Field label="Title" error={untitled}>
            {(control) => (
              <input
                {...control}
                required
                value={title}
                onChange={({ target }) => set(patched(schema, { title: target.value }))}
              />
            )}
          </Field>
          <SchemaEditor
            label="Output fields"
            {...(!untitled && notes)}
            value={schema}
            onChange={(next) => set(next ?? {})}
          />
          <Button small onClick={() => setNode(node, { output_schema: undefined })}>
            Clear the schema
          </Button>
        </>
      ) : (
        <Button small onClick={() => setNode(node, { output_schema: { title: humane(node.id), type: "object" } })}>
          Add a schema
        </Button>
      )}
    </Section>
  );
}
