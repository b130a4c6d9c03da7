-- name: lock
SELECT pg_advisory_lock(%(runner)s);

-- name: register
INSERT INTO stepweave.runners (id) VALUES (%(runner)s) ON CONFLICT DO NOTHING;

-- name: dead
-- A runner whose lock can be had is gone.
SELECT id FROM stepweave.runners WHERE id <> %(runner)s AND pg_try_advisory_xact_lock_shared(id);

-- name: adopt
-- Those whose tools the runner has, and the whole trees of the `awaited` runs.
UPDATE stepweave.runs SET owner = %(runner)s
WHERE owner = %(dead)s AND ended_at IS NULL AND (
    %(all)s OR tools <@ %(tools)s::text[] OR root IN (SELECT root FROM stepweave.runs WHERE id = ANY(%(awaited)s))
)
RETURNING id, machine;

-- name: missing_tools
SELECT DISTINCT unnest(tools) AS tool FROM stepweave.runs WHERE owner = %(dead)s AND ended_at IS NULL;

-- name: forget
-- Whatever a dead runner had not sent for its ended runs concerned executions that died with it.
WITH letters AS (
    DELETE FROM stepweave.outbox USING stepweave.runs
    WHERE runs.id = outbox.run AND owner = %(dead)s AND ended_at IS NOT NULL
)
DELETE FROM stepweave.runners
WHERE id = %(dead)s AND NOT EXISTS (SELECT FROM stepweave.runs WHERE owner = %(dead)s AND ended_at IS NULL);

-- name: too_old
SELECT id FROM stepweave.runs
WHERE owner = %(runner)s AND ended_at IS NULL AND error IS NULL AND created_at < now() - make_interval(secs => %(seconds)s);

-- name: owned
SELECT id, machine FROM stepweave.runs WHERE owner = %(runner)s AND ended_at IS NULL;
