ALTER TABLE stepweave.keys
    DROP CONSTRAINT keys_role_check,
    ADD CONSTRAINT keys_role_check CHECK (role IN ('approver', 'caller', 'operator', 'author', 'admin'));

-- The id of the key that started the root run, or 'admin'. It is null if no key did, or if that was not recorded.
-- Asks and sent messages copy it, so that an index serves each list of a caller's own.
ALTER TABLE stepweave.runs
    ADD COLUMN starter text COLLATE "C",
    ADD COLUMN starter_recorded boolean NOT NULL DEFAULT false;
ALTER TABLE stepweave.asks ADD COLUMN starter text COLLATE "C";
ALTER TABLE stepweave.messages ADD COLUMN starter text COLLATE "C";

CREATE INDEX runs_by_starter ON stepweave.runs (starter, id) WHERE starter IS NOT NULL;
CREATE INDEX asks_by_starter ON stepweave.asks (starter, id) WHERE starter IS NOT NULL;
CREATE INDEX asks_open_by_starter ON stepweave.asks (starter, id) WHERE starter IS NOT NULL AND status = 'open';
CREATE INDEX messages_by_starter ON stepweave.messages (starter, number) WHERE starter IS NOT NULL;
