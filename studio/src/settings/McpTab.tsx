import "../channels/channels.css";
import "./mcp.css";
import { useMutation, useQuery } from "@tanstack/react-query";
import { Pencil, Plus, RefreshCw, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { api, call } from "../api/client";
import { useTools } from "../api/flows";
import { Copyable, Section } from "../channels/parts";
import { Button, Confirm, ErrorNote, IconButton, Loaded } from "../ui";
import { Moment, plural } from "../ui/format";
import { changed, McpDialog, type Server } from "./McpDialog";

export function McpTab() {
  const servers = useQuery({ queryKey: ["mcp"], queryFn: () => call(api.GET("/api/mcp/servers")) });
  const [adding, setAdding] = useState(false);
  const url = `${location.origin}/api/mcp`;
  const stepweave = { type: "http", url, headers: { Authorization: "Bearer YOUR_KEY" } };
  return (
    <>
      <Section title="Servers that flows call" about="Their tools join the palette, as SERVER__TOOL.">
        <Loaded query={servers}>
          {({ items }) => (
            <>
              {items.map((server) => (
                <ServerRow key={server.name} server={server} />
              ))}
              <div className="row">
                <Button tone="primary" icon={Plus} onClick={() => setAdding(true)}>
                  Add a server
                </Button>
              </div>
              {adding && <McpDialog taken={items.map((one) => one.name)} onClose={() => setAdding(false)} />}
            </>
          )}
        </Loaded>
      </Section>
      <Section
        title="Your flows as tools"
        about="An MCP client can run each flow that is not hidden, and answer its asks. A confirm waits for a person."
      >
        <Copyable label="Endpoint" text={url} />
        <Copyable label="Client configuration" text={JSON.stringify({ mcpServers: { stepweave } }, null, 2)} />
        <p className="field-hint">
          Put a key of the client's own, from the Keys tab, in place of <code>YOUR_KEY</code>. The client sees only what
          that key may use.
        </p>
      </Section>
    </>
  );
}

function ServerRow({ server }: { server: Server }) {
  const { name } = server;
  const tools = useTools().data;
  const [open, setOpen] = useState<"edit" | "remove">();
  const close = () => setOpen(undefined);
  const params = { path: { name } };
  const refreshing = useMutation({
    mutationFn: () => call(api.POST("/api/mcp/servers/{name}/refresh", { params })).then(changed),
  });
  const remove = () =>
    call(api.DELETE("/api/mcp/servers/{name}", { params })).then((gone) => changed(gone, "Removed."));
  return (
    <article className="mcp-server stack" aria-label={name}>
      <div className="row">
        <h3>{name}</h3>
        <span className="muted truncate grow">{server.url}</span>
        <Button small icon={RefreshCw} busy={refreshing.isPending} onClick={() => refreshing.mutate()}>
          Refresh
        </Button>
        <IconButton small icon={Pencil} label={`Edit ${name}`} onClick={() => setOpen("edit")} />
        <IconButton small icon={Trash2} label={`Remove ${name}`} onClick={() => setOpen("remove")} />
      </div>
      <ErrorNote error={refreshing.error} />
      <details open={server.tools.length <= 8}>
        <summary className="muted">
          {plural(server.tools.length, "tool")}, listed <Moment at={server.refreshed_at} />
        </summary>
        <ul className="mcp-tools">
          {server.tools.map((tool) => (
            <li key={tool} className="row">
              <Link to={`/tools/${tool}`}>{tool}</Link>
              <span className="muted truncate grow">{tools?.get(tool)?.description}</span>
            </li>
          ))}
        </ul>
      </details>
      {open === "edit" && <McpDialog server={server} onClose={close} />}
      {open === "remove" && (
        <Confirm title={`Remove ${name}?`} action="Remove" onConfirm={remove} onClose={close}>
          New runs of flows that call its tools will fail. Runs under way go on.
        </Confirm>
      )}
    </article>
  );
}
