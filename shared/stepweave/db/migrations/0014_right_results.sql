-- When the copied record had last been written. A record whose first write is later has been erased and made again.
ALTER TABLE stepweave.snapshots ADD COLUMN written_at timestamptz;

-- A run pins the latest number, and follows the later rows to the records of a flow that was renamed meanwhile.
CREATE TABLE stepweave.renames (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    flow_id text NOT NULL,
    old text NOT NULL,
    new text NOT NULL
);

ALTER TABLE stepweave.journal
    ADD COLUMN result text,  -- what its call gave, unless that is `output` itself
    ADD COLUMN handler_result text,  -- the same for its handler's call
    ADD COLUMN flawed boolean NOT NULL DEFAULT false;  -- taken from an earlier attempt, and something had failed inside it

ALTER TABLE stepweave.agent_steps ADD COLUMN key text;  -- of a tool call that has the idempotency key of an earlier one

-- Which item of a retry has taken over an earlier call. Two items with the same arguments must not share one.
CREATE TABLE stepweave.claimed_calls (
    run text COLLATE "C" NOT NULL REFERENCES stepweave.runs ON DELETE CASCADE,
    key text COLLATE "C" NOT NULL,  -- the call's idempotency key
    place text NOT NULL,
    PRIMARY KEY (run, key)
);
