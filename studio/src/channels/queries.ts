/** Channels and their conversations. Their cache keys start with `channels`. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { cache } from "../api/cache";
import { api, call, every } from "../api/client";
import { ifMatch } from "../api/stale";
import type { Api, Schema } from "../api/types";
import { usePaged } from "../run/paging";
import type { ChannelDocument } from "./document";
import type { ProviderName } from "./providers";

export type Channel = Api["ChannelView"];
export type Conversation = Api["Conversation"];
export type Message = Api["Message"];

const PAGE = 50;
const LIST_REFRESH = 3000;
const BUSY_REFRESH = 400;
const QUIET_REFRESH = 1500;

export function useChannels() {
  return useQuery({
    queryKey: ["channels", "list"],
    queryFn: () => every((cursor) => api.GET("/api/channels", { params: { query: { cursor } } })),
  });
}

export function fetchChannel(name: string): Promise<Channel> {
  return call(api.GET("/api/channels/{name}", { params: { path: { name } } }));
}

export function useChannel(name: string) {
  return useQuery({ queryKey: ["channels", "one", name], queryFn: () => fetchChannel(name) });
}

/** `etag` is that of the channel which it replaces. Without one, the name must be free. */
export async function saveChannel(name: string, document: ChannelDocument, etag?: string): Promise<Channel> {
  const params = { path: { name }, query: { new: !etag }, header: etag ? ifMatch(etag) : {} };
  const saved = await call(api.PUT("/api/channels/{name}", { params, body: document as Api["ChannelDocument"] }));
  cache.setQueryData(["channels", "one", name], saved);
  return saved;
}

export function useSettingsSchema(provider: ProviderName) {
  return useQuery({
    queryKey: ["channels", "schema", provider],
    staleTime: "static",
    queryFn: (): Promise<Schema> =>
      call(api.GET("/api/schemas/providers/{provider}", { params: { path: { provider } } })),
  });
}

export function useConversations(name: string) {
  const pageAt = (cursor?: string) =>
    api.GET("/api/channels/{name}/conversations", { params: { path: { name }, query: { limit: PAGE, cursor } } });
  return usePaged(["channels", "conversations", name], pageAt, LIST_REFRESH);
}

export function useDeadLetters(name: string) {
  const pageAt = (cursor?: string) =>
    api.GET("/api/channels/{name}/dead-letters", { params: { path: { name }, query: { limit: PAGE, cursor } } });
  return usePaged(["channels", "dead", name], pageAt, LIST_REFRESH);
}

interface Transcript {
  conversation: Conversation;
  /** Oldest first. */
  messages: Message[];
  hasEarlier: boolean;
}

/** It starts at the end. All that is shown is read again each time, since old messages change their status. */
export function useTranscript(name: string, address: string) {
  const queryKey = ["channels", "transcript", name, address];
  const page = (query: { newest?: boolean; limit?: number; cursor?: string }) =>
    api.GET("/api/channels/{name}/conversations/{address}", { params: { path: { name, address }, query } });

  async function before(first?: Message) {
    const found = await call(page({ newest: true, limit: PAGE, cursor: first && `${first.number}` }));
    return { messages: found.items.toReversed(), hasEarlier: found.next_cursor !== null };
  }

  async function read(): Promise<Transcript> {
    // Read first: once it is no longer busy, the reply is there.
    const params = { path: { name }, query: { address } };
    const conversation = (await call(api.GET("/api/channels/{name}/conversations", { params })))
      .items[0] as Conversation;
    const known = cache.getQueryData<Transcript>(queryKey);
    const first = known?.messages[0];
    if (!first) return { conversation, ...(await before()) };
    const messages = await every((cursor) => page({ cursor: cursor ?? `${first.number - 1}` }));
    return { conversation, messages, hasEarlier: known.hasEarlier };
  }

  const query = useQuery({
    queryKey,
    queryFn: read,
    gcTime: 0,
    refetchInterval: ({ state }) => (state.data?.conversation.busy && !state.error ? BUSY_REFRESH : QUIET_REFRESH),
  });
  const earlier = useMutation({
    mutationFn: () => before(query.data?.messages[0]),
    async onSuccess({ messages, hasEarlier }) {
      await cache.cancelQueries({ queryKey });
      cache.setQueryData<Transcript>(
        queryKey,
        (known) => known && { ...known, hasEarlier, messages: [...messages, ...known.messages] },
      );
    },
  });
  return { query, earlier };
}
