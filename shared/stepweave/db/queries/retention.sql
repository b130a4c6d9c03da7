-- `before` is in Unix seconds.

-- name: delete_ended
-- Sub-flows, and all else that belongs to a run, go with it. So it stays while a webhook or trace is still to be sent.
DELETE FROM stepweave.runs WHERE id IN (
    SELECT id FROM stepweave.runs
    WHERE parent IS NULL AND ended_at IS NOT NULL AND ended_at < to_timestamp(%(before)s)
      AND NOT EXISTS (SELECT FROM stepweave.notices WHERE run = runs.id AND notices.status = 'pending')
    ORDER BY ended_at LIMIT %(limit)s FOR UPDATE SKIP LOCKED
) RETURNING id;

-- name: abandoned
-- Roots that claim to be running, though nothing in their tree has happened since `before`, or waits for anything.
SELECT id FROM stepweave.runs AS top
WHERE ended_at IS NULL AND parent IS NULL AND status = 'running' AND created_at < to_timestamp(%(before)s)
  AND NOT EXISTS (
    SELECT FROM stepweave.runs AS member WHERE member.ended_at IS NULL AND member.root = top.id AND (
        (SELECT at FROM stepweave.events WHERE run = member.id ORDER BY id DESC LIMIT 1) >= to_timestamp(%(before)s)
        OR EXISTS (SELECT FROM stepweave.journal WHERE run = member.id AND (status = 'waiting' OR deadline IS NOT NULL))
    )
) LIMIT %(limit)s;

-- name: delete
DELETE FROM stepweave.runs WHERE id = %(run)s;

-- name: mark_idle_machines
UPDATE stepweave.machines SET idle_since = CASE WHEN idle_since IS NULL THEN now() END
WHERE installed AND (idle_since IS NULL) = (hash NOT IN (SELECT machine FROM stepweave.needed_machines));

-- name: uninstall_idle_machine
UPDATE stepweave.machines SET installed = false WHERE hash = (
    SELECT hash FROM stepweave.machines WHERE installed AND idle_since < to_timestamp(%(before)s)
    LIMIT 1 FOR UPDATE SKIP LOCKED
) RETURNING hash;

-- name: installed_machines
SELECT hash FROM stepweave.machines WHERE installed;

-- name: silent_executions
-- Those of open runs on AWS that should be executing, and have recorded nothing since `before`.
WITH silent AS (
    SELECT id, machine, error FROM stepweave.runs
    WHERE ended_at IS NULL AND owner IS NULL AND status = 'running'
      AND (SELECT at FROM stepweave.events WHERE run = runs.id ORDER BY id DESC LIMIT 1) < to_timestamp(%(before)s)
    ORDER BY random() LIMIT %(limit)s
)
SELECT machine, id AS execution FROM silent
UNION SELECT machine, id || '-last' FROM silent WHERE error IS NOT NULL
UNION SELECT machine, execution FROM silent JOIN stepweave.items ON items.run = silent.id AND state || '' = 'running';
