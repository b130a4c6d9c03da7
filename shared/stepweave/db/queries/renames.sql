-- name: add
INSERT INTO stepweave.renames (flow_id, old, new)
SELECT id, %(old)s, name FROM stepweave.flows WHERE name = %(new)s AND deleted_at IS NULL;

-- name: after
SELECT number, old, new FROM stepweave.renames WHERE number > %(number)s ORDER BY number;

-- name: free_keys
-- A deleted flow's runs keep its name. Their idempotency keys must not answer for the flow that takes that name.
UPDATE stepweave.runs SET idempotency_key = NULL WHERE flow = %(new)s AND idempotency_key IS NOT NULL;

-- name: move_runs
UPDATE stepweave.runs SET flow = %(new)s
WHERE flow = %(old)s AND version_id IN (
    SELECT versions.id FROM stepweave.flows JOIN stepweave.versions ON flow_id = flows.id
    WHERE name = %(new)s AND deleted_at IS NULL
);

-- name: records
SELECT id, kind, key FROM stepweave.records
WHERE state = %(state)s AND (key, id) > (%(after_key)s, %(after_id)s) AND target_kind = 'tool' AND target_name = %(old)s
ORDER BY key, id LIMIT %(limit)s;

-- name: take_aliases
DELETE FROM stepweave.aliases
WHERE state = %(state)s AND (starts_with(subject, %(prefix)s) OR starts_with(survivor, %(prefix)s))
RETURNING subject, survivor;

-- name: taken
SELECT id FROM stepweave.records WHERE id = ANY(%(ids)s)
UNION ALL SELECT id FROM stepweave.aliases WHERE id = ANY(%(ids)s) LIMIT 1;

-- name: move_records
-- Also for a survivor that has no record yet, and only op ids.
WITH moved AS (
    SELECT * FROM unnest(%(old_ids)s::text[], %(new_ids)s::text[]) AS given (old, new)
), trail AS (
    UPDATE stepweave.writes SET record = new FROM moved WHERE record = old
), used AS (
    DELETE FROM stepweave.op_ids USING moved WHERE record = old RETURNING new, op_id, state
), passed AS (
    INSERT INTO stepweave.op_ids (record, op_id, state) SELECT * FROM used ON CONFLICT DO NOTHING
)
UPDATE stepweave.records SET id = new, target_name = %(new)s FROM moved WHERE id = old;

-- name: add_alias
INSERT INTO stepweave.aliases (id, state, subject, record, survivor)
VALUES (%(id)s, %(state)s, %(subject)s, %(record)s, %(survivor)s);

-- name: bindings
SELECT flow, node, binding, states FROM stepweave.bindings WHERE strpos(binding, %(old)s) > 0;

-- name: flow_names
-- The names that a run's flow has now and has had.
SELECT flow AS name FROM stepweave.runs WHERE id = %(run)s
UNION SELECT old FROM stepweave.renames
WHERE flow_id = (SELECT flow_id FROM stepweave.versions WHERE id = %(version)s);
