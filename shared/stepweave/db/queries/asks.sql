-- name: open
INSERT INTO stepweave.asks (id, run, path, node, arguments, deadline, conversation, ticket, link, starter)
VALUES (
    %(id)s, %(run)s, %(path)s, %(node)s, %(arguments)s, %(deadline)s, %(conversation)s, %(ticket)s, %(link)s,
    (SELECT starter FROM stepweave.runs WHERE id = %(run)s)
);

-- name: by_ticket
SELECT * FROM stepweave.asks WHERE ticket = %(ticket)s;

-- name: get
SELECT * FROM stepweave.asks WHERE id = %(id)s;

-- name: count_attempt
UPDATE stepweave.asks SET attempts = attempts + 1 WHERE id = %(id)s RETURNING attempts;

-- name: close
UPDATE stepweave.asks SET status = %(status)s, answer = %(answer)s, answered_by = %(by)s, error = %(error)s,
    closed_at = clock_timestamp()
WHERE id = %(id)s AND status = 'open'
RETURNING conversation, EXISTS (
    SELECT FROM stepweave.asks AS other WHERE other.conversation = asks.conversation AND status = 'open' AND id <> asks.id
) AS has_others;

-- name: answer_quietly
-- All that an answer changes at a root run's top level. FOR UPDATE makes it see the run and the entry as the last
-- holder of the lock left them. With an `output`, it also ends the node. The letter has the ask's id.
-- No row comes back if the ask needs a closer look.
WITH run AS (
    SELECT id, status, owner FROM stepweave.runs
    WHERE id = %(run)s AND (SELECT pg_advisory_xact_lock(hashtextextended(%(run)s, 0)) IS NOT NULL)
      AND ended_at IS NULL AND error IS NULL
    FOR NO KEY UPDATE
), parked AS (
    SELECT run, token FROM stepweave.journal
    WHERE run = (SELECT id FROM run) AND path = '' AND node = %(node)s AND park = 'ask'
    FOR NO KEY UPDATE
), ask AS (
    UPDATE stepweave.asks SET status = 'answered', answer = %(answer)s, answered_by = %(by)s, closed_at = %(moment)s
    WHERE id = %(id)s AND EXISTS (SELECT FROM parked) AND status || '' = 'open' AND coalesce(deadline > %(now)s, true)
    RETURNING *
), entry AS (
    UPDATE stepweave.journal
    SET status = CASE WHEN %(output)s::text IS NULL THEN 'running' ELSE 'succeeded' END,
        output = %(output)s, ended_at = CASE WHEN %(output)s::text IS NOT NULL THEN clock_timestamp() END,
        step = step + 1, park = NULL, deadline = NULL, token = NULL
    WHERE run = (SELECT run FROM ask) AND path = '' AND node = %(node)s
    RETURNING run, path, node, status
), resumed AS (
    UPDATE stepweave.runs SET status = 'running'
    WHERE id = (SELECT run FROM ask) AND (SELECT status FROM run) = 'waiting'
    RETURNING id
), events AS (
    INSERT INTO stepweave.events (run, type, path, node, data)
    SELECT run, 'ask_answered', path, node, %(data)s FROM ask
    UNION ALL SELECT id, 'run_resumed', NULL, NULL, NULL FROM resumed
    UNION ALL SELECT run, 'node_succeeded', path, node, NULL FROM entry WHERE status = 'succeeded'
), letter AS (
    INSERT INTO stepweave.outbox (id, run, effect)
    SELECT ask.id, ask.run, json_build_object('wake', json_build_object('token', token))::text
    FROM ask, parked WHERE token IS NOT NULL
)
SELECT ask.*, token, owner FROM ask, parked, run;

-- name: withdraw
-- An index cannot serve the OR, so the range around both of its sides is spelled out.
-- Gives the conversations that have another open ask, which they may have to show again.
WITH withdrawn AS (
    UPDATE stepweave.asks SET status = 'withdrawn', closed_at = clock_timestamp()
    WHERE run = %(run)s AND status || '' = 'open' AND path >= %(path)s AND path < %(under)s || '~'
      AND (path = %(path)s AND node = %(node)s OR path >= %(under)s AND path < %(under)s || '~')
    RETURNING id, path, node, conversation
), events AS (
    INSERT INTO stepweave.events (run, type, path, node, data)
    SELECT %(run)s, 'ask_withdrawn', path, node, json_build_object('ask', id)::text FROM withdrawn
)
UPDATE stepweave.conversations SET due_at = 0, nudges = nudges + 1
WHERE id IN (SELECT conversation FROM withdrawn) AND EXISTS (
    SELECT FROM stepweave.asks
    WHERE conversation = conversations.id AND status = 'open' AND id NOT IN (SELECT id FROM withdrawn)
) RETURNING id;

-- name: list_of_run
-- A run's asks and those of its sub-flows.
WITH RECURSIVE tree AS (
    SELECT id FROM stepweave.runs WHERE id = %(run)s
    UNION ALL
    SELECT child.id FROM tree, LATERAL (SELECT id FROM stepweave.runs WHERE parent = tree.id OFFSET 0) AS child
)
SELECT asks.* FROM tree, LATERAL (SELECT * FROM stepweave.asks WHERE run = tree.id OFFSET 0) AS asks
WHERE asks.id > %(after)s AND status = coalesce(%(status)s, status) AND (NOT %(inbox)s OR conversation IS NULL)
ORDER BY asks.id LIMIT %(limit)s;

-- name: list_open
-- This and the next two have a branch for each index, as `views.runs` has.
WITH found AS NOT MATERIALIZED (
    SELECT * FROM stepweave.asks
    WHERE id > %(after)s AND status = 'open' AND (NOT %(inbox)s OR conversation IS NULL)
      AND (%(flows)s::text[] IS NULL OR (SELECT flow FROM stepweave.run_owners WHERE run = asks.run) = ANY(%(flows)s))
)
(SELECT * FROM found WHERE %(starter)s::text IS NULL ORDER BY id LIMIT %(limit)s)
UNION ALL
(SELECT * FROM found WHERE starter BETWEEN %(starter)s AND %(starter)s ORDER BY starter, id LIMIT %(limit)s)
ORDER BY id;

-- name: list
WITH found AS NOT MATERIALIZED (
    SELECT * FROM stepweave.asks
    WHERE id > %(after)s AND status = coalesce(%(status)s, status) AND (NOT %(inbox)s OR conversation IS NULL)
      AND (%(flows)s::text[] IS NULL OR (SELECT flow FROM stepweave.run_owners WHERE run = asks.run) = ANY(%(flows)s))
)
(SELECT * FROM found WHERE %(starter)s::text IS NULL ORDER BY id LIMIT %(limit)s)
UNION ALL
(SELECT * FROM found WHERE starter BETWEEN %(starter)s AND %(starter)s ORDER BY starter, id LIMIT %(limit)s)
ORDER BY id;

-- name: list_newest
WITH found AS NOT MATERIALIZED (
    SELECT * FROM stepweave.asks
    WHERE id < %(after)s AND status = coalesce(%(status)s, status) AND (NOT %(inbox)s OR conversation IS NULL)
      AND (%(flows)s::text[] IS NULL OR (SELECT flow FROM stepweave.run_owners WHERE run = asks.run) = ANY(%(flows)s))
)
(SELECT * FROM found WHERE %(starter)s::text IS NULL ORDER BY id DESC LIMIT %(limit)s)
UNION ALL
(SELECT * FROM found WHERE starter BETWEEN %(starter)s AND %(starter)s ORDER BY starter DESC, id DESC LIMIT %(limit)s)
ORDER BY id DESC;
