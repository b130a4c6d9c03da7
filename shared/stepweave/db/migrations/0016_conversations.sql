ALTER TABLE stepweave.conversations
    ADD COLUMN opted_out boolean NOT NULL DEFAULT false,
    ADD COLUMN is_group boolean NOT NULL DEFAULT false,
    -- The conversation at the provider's own form of this address, which holds its messages.
    ADD COLUMN alias_of text COLLATE "C" REFERENCES stepweave.conversations ON DELETE CASCADE;
CREATE INDEX conversations_by_alias ON stepweave.conversations (alias_of) WHERE alias_of IS NOT NULL;

ALTER TABLE stepweave.messages
    ADD COLUMN recipient text,  -- the address that it is posted to, if that is an alias
    ADD COLUMN delivered_at timestamptz,
    ADD COLUMN sent_at double precision,  -- by the provider's clock, or the earliest that this can have been
    ADD COLUMN retried boolean NOT NULL DEFAULT false;  -- an operator has queued it again
CREATE INDEX messages_by_ask ON stepweave.messages (ask) WHERE kind = 'ask';

-- What a provider calls each part of a message. A report of failure may come before the message is linked.
CREATE TABLE stepweave.receipts (
    id text COLLATE "C" PRIMARY KEY,  -- a hash of the channel and the provider's id
    message text COLLATE "C" REFERENCES stepweave.messages ON DELETE CASCADE,
    part integer,
    attachment boolean NOT NULL DEFAULT false,  -- its ask can be answered without it
    problem text,
    at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX receipts_by_message ON stepweave.receipts (message, at);
