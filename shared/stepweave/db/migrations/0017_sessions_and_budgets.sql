ALTER TABLE stepweave.exchanges
    ADD COLUMN sender text COLLATE "C" NOT NULL DEFAULT '',  -- off a channel: a hash of the inputs' `sender`
    ADD COLUMN finished boolean NOT NULL DEFAULT true,  -- until then, its messages are the agent's steps
    ADD COLUMN finished_at timestamptz;  -- of one that was stored before it had finished

-- Postgres reads no JSON that holds U+0000 or a lone surrogate, so those escapes are changed first.
CREATE FUNCTION pg_temp.member(document text, name text) RETURNS text LANGUAGE sql IMMUTABLE
AS $$ SELECT coalesce((regexp_replace(document, '\\u(00(?=00)|d[89a-f])', '\\u01', 'g')::json -> name)::text, 'null') $$;

UPDATE stepweave.exchanges SET sender = md5(senders)
FROM (
    SELECT runs.id, pg_temp.member(root.input, 'sender') || ',' || pg_temp.member(runs.input, 'sender') AS senders
    FROM stepweave.runs JOIN stepweave.runs AS root ON root.id = runs.root
    WHERE runs.id IN (SELECT run FROM stepweave.exchanges) AND pg_temp.member(root.pins, 'turn') = 'null'
) AS known
WHERE run = known.id AND senders <> 'null,null';

CREATE INDEX exchanges_by_sender ON stepweave.exchanges (session, sender, at);

-- The most that each model call under way can cost, and the calls that wait for room in their run's budget.
CREATE TABLE stepweave.reservations (
    root text COLLATE "C" NOT NULL REFERENCES stepweave.runs ON DELETE CASCADE,
    run text COLLATE "C" NOT NULL,
    path text COLLATE "C" NOT NULL,
    node text COLLATE "C" NOT NULL,
    step text NOT NULL,  -- of the agent's conversation
    number bigint GENERATED ALWAYS AS IDENTITY,
    usd double precision NOT NULL,
    seconds double precision NOT NULL,  -- how long the call can last
    budget double precision NOT NULL,  -- the run's
    started boolean NOT NULL DEFAULT false,  -- a live call is under way
    expires_at double precision,  -- null while it waits
    PRIMARY KEY (run, path, node)
);
CREATE INDEX reservations_in_order ON stepweave.reservations (root, (expires_at IS NULL), number);
