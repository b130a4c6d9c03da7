-- How often a call of a Python tool was started by a repeated delivery. A first delivery writes nothing here.
CREATE TABLE stepweave.restarts (
    run text COLLATE "C" NOT NULL REFERENCES stepweave.runs ON DELETE CASCADE,
    key text COLLATE "C" NOT NULL,  -- the call's idempotency key
    attempt integer NOT NULL,
    count integer NOT NULL DEFAULT 1,
    PRIMARY KEY (run, key, attempt)
);
