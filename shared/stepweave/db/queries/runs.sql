-- name: create
-- The run, its first event and the order to start it. No row comes back if the idempotency key was used before.
-- A sub-flow or a retry may have pinned its flow before a rename, so the name is looked up.
WITH run AS (
    INSERT INTO stepweave.runs (
        id, flow, version_id, machine, input, root, depth, labels, parent, parent_path, parent_node,
        origin, reuses, stepped, idempotency_key, pins, pinned, tools, owner, epoch, subjects, starter, starter_recorded
    ) VALUES (
        %(id)s, coalesce((
            SELECT name FROM stepweave.flows WHERE (%(depth)s > 0 OR %(reuses)s) AND deleted_at IS NULL
              AND id = (SELECT flow_id FROM stepweave.versions WHERE id = %(version_id)s)
        ), %(flow)s),
        %(version_id)s, %(machine)s, %(input)s, %(root)s, %(depth)s, %(labels)s,
        %(parent)s, %(parent_path)s,
        %(parent_node)s, %(origin)s, %(reuses)s, %(stepped)s, %(key)s, %(pins)s, %(pinned)s, %(tools)s,
        %(owner)s, %(epoch)s, %(subjects)s, %(starter)s, true
    ) ON CONFLICT DO NOTHING
    RETURNING id
), event AS (
    INSERT INTO stepweave.events (run, type) SELECT id, 'run_started' FROM run
)
INSERT INTO stepweave.outbox (id, run, effect) SELECT %(letter)s, id, %(effect)s FROM run RETURNING run;

-- name: by_key
SELECT id, input, version_id FROM stepweave.runs WHERE flow = %(flow)s AND idempotency_key = %(key)s;

-- name: may_be_of
-- Gives a row if the run's starter was not recorded, and this key is old enough to have been it.
SELECT keys.id FROM stepweave.runs JOIN stepweave.keys ON keys.created_at <= runs.created_at
WHERE runs.id = %(run)s AND NOT starter_recorded AND keys.id = %(starter)s;

-- name: attempted
SELECT FROM stepweave.runs WHERE origin = %(origin)s AND origin <> id LIMIT 1;

-- name: facts
SELECT id, version_id, machine, root, depth, parent, parent_path, parent_node, origin, reuses, stepped, tools,
       epoch, starter
FROM stepweave.runs WHERE id = %(run)s;

-- name: input
SELECT input FROM stepweave.runs WHERE id = %(run)s;

-- name: pins
SELECT pins FROM stepweave.runs WHERE id = %(run)s;

-- name: subjects
SELECT subjects FROM stepweave.runs WHERE id = %(run)s;

-- name: outcome
SELECT flow, status, result, error FROM stepweave.runs WHERE id = %(run)s;

-- name: lock
-- One lock serves a root run and all its sub-flows, so there is no lock order to get wrong.
SELECT pg_advisory_xact_lock(hashtextextended(%(root)s, 0));

-- name: state
SELECT status, error IS NOT NULL AS failing, owner, parked_scopes, conversations
FROM stepweave.runs WHERE id = %(run)s;

-- name: set_status
UPDATE stepweave.runs SET status = %(status)s WHERE id = %(run)s;

-- name: set_parked_scopes
UPDATE stepweave.runs SET parked_scopes = %(scopes)s WHERE id = %(run)s;

-- name: set_error
UPDATE stepweave.runs SET error = %(error)s WHERE id = %(run)s;

-- name: end
UPDATE stepweave.runs SET status = %(status)s, result = %(result)s, ended_at = clock_timestamp() WHERE id = %(run)s
RETURNING EXISTS (
    SELECT FROM stepweave.webhooks
    WHERE flows IS NULL OR coalesce((SELECT flow FROM stepweave.run_owners WHERE run = runs.id), runs.flow) = ANY(flows)
) AS subscribed;

-- name: succeed_quietly
WITH run AS (
    UPDATE stepweave.runs SET status = 'succeeded', result = %(result)s, ended_at = clock_timestamp()
    WHERE id = %(run)s AND (SELECT pg_advisory_xact_lock(hashtextextended(%(run)s, 0)) IS NOT NULL)
      AND status = 'running' AND error IS NULL AND conversations = '{}' AND NOT EXISTS (SELECT FROM stepweave.webhooks)
    RETURNING id
)
INSERT INTO stepweave.events (run, type) SELECT id, 'run_succeeded' FROM run RETURNING id;

-- name: open_children
SELECT id FROM stepweave.runs
WHERE parent = %(run)s AND ended_at IS NULL AND parent_path >= %(path)s AND parent_path < %(under)s || '~'
  AND (parent_path = %(path)s AND parent_node = %(node)s OR parent_path >= %(under)s AND parent_path < %(under)s || '~');

-- name: add_event
INSERT INTO stepweave.events (run, type, path, node, data) VALUES (%(run)s, %(type)s, %(path)s, %(node)s, %(data)s);
