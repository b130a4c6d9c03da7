-- name: add_message
-- `due` is null unless the message gives the conversation work. A repeated id adds nothing.
WITH conversation AS (
    INSERT INTO stepweave.conversations AS old (id, channel, address, due_at)
    SELECT %(conversation)s, name, %(address)s, %(due)s FROM stepweave.channels WHERE name = %(channel)s
    ON CONFLICT (id) DO UPDATE
    SET active_at = clock_timestamp(), due_at = least(old.due_at, excluded.due_at), nudges = old.nudges + 1
    RETURNING id
)
INSERT INTO stepweave.messages (id, conversation, kind, status, content, link, ticket, run, ask, starter)
VALUES (
    %(id)s, (SELECT id FROM conversation), %(kind)s, %(status)s, %(content)s, %(link)s, %(ticket)s, %(run)s, %(ask)s,
    (SELECT starter FROM stepweave.runs WHERE id = %(run)s AND %(kind)s::text = 'send')
) ON CONFLICT DO NOTHING;

-- name: nudge
UPDATE stepweave.conversations SET due_at = least(due_at, %(now)s), nudges = nudges + 1 WHERE id = ANY(%(ids)s);

-- name: get
SELECT conversations.*, document FROM stepweave.conversations JOIN stepweave.channels ON name = channel
WHERE id = %(id)s;

-- name: rest
-- No row comes back if it has been given work since it was read.
UPDATE stepweave.conversations SET due_at = %(due)s, worker = CASE WHEN %(due)s::float8 IS NOT NULL THEN worker END
WHERE id = %(id)s AND nudges = %(nudges)s RETURNING id;

-- name: due
SELECT id FROM stepweave.conversations
WHERE due_at <= %(before)s AND (%(worker)s::bigint IS NULL OR worker = %(worker)s) ORDER BY due_at LIMIT 1000;

-- name: claim
-- A runner whose lock can be had is gone.
UPDATE stepweave.conversations SET worker = %(worker)s
WHERE id = %(id)s AND (worker IS NULL OR worker = %(worker)s OR pg_try_advisory_xact_lock_shared(worker)) RETURNING id;

-- name: message
SELECT messages.*, channel, address, (SELECT status FROM stepweave.asks WHERE id = ask) AS ask_status
FROM stepweave.messages LEFT JOIN stepweave.conversations ON conversations.id = conversation
WHERE messages.id = %(id)s;

-- name: by_ticket
SELECT id FROM stepweave.messages WHERE ticket = %(ticket)s;

-- name: undelivered
-- A `send` delivers its own.
SELECT id FROM stepweave.messages
WHERE conversation = %(conversation)s AND status = 'pending' AND kind <> 'send' ORDER BY number LIMIT 1;

-- name: ended
-- The turn whose run ended first, of those whose reply is still to be recorded.
SELECT messages.id, run, runs.status, result, runs.error FROM stepweave.messages LEFT JOIN stepweave.runs ON runs.id = run
WHERE conversation = %(conversation)s AND messages.status = 'started' AND (runs.id IS NULL OR ended_at IS NOT NULL)
ORDER BY ended_at LIMIT 1;

-- name: last_run
-- The status of the run that the last turn started or answered. A retried turn has its old place and a younger run.
WITH last AS (
    SELECT run, at FROM stepweave.messages
    WHERE conversation = %(conversation)s AND kind IN ('message', 'event') AND run IS NOT NULL ORDER BY number DESC LIMIT 1
), candidates AS (
    SELECT status, greatest(created_at, at) AS since FROM last LEFT JOIN stepweave.runs ON runs.id = run
    UNION ALL
    SELECT runs.status, created_at FROM stepweave.messages JOIN stepweave.runs ON runs.id = run
    WHERE conversation = %(conversation)s AND messages.status = 'started'
)
SELECT status FROM candidates ORDER BY since DESC LIMIT 1;

-- name: queued
SELECT id, kind, content, attempts, at, extract(epoch FROM clock_timestamp() - at)::float8 AS age
FROM stepweave.messages WHERE conversation = %(conversation)s AND status = 'queued' ORDER BY number LIMIT %(limit)s;

-- name: open_asks
-- Those that were put before a moment, oldest first, or the one that is named.
SELECT * FROM stepweave.asks
WHERE conversation = %(conversation)s AND status = 'open' AND created_at < %(before)s AND id = coalesce(%(ask)s, id)
ORDER BY created_at LIMIT 50;

-- name: set_attempts
UPDATE stepweave.messages SET attempts = %(attempts)s WHERE id = %(id)s;

-- name: set_status
-- No row comes back if something else has moved the message on.
UPDATE stepweave.messages
SET status = %(to)s, run = coalesce(%(run)s, run), ask = coalesce(%(ask)s, ask), error = %(error)s
WHERE id = ANY(%(ids)s) AND status = %(was)s RETURNING id;

-- name: set_progress
UPDATE stepweave.messages SET posted = %(posted)s, attempts = %(attempts)s, not_before = %(not_before)s WHERE id = %(id)s;

-- name: revive
UPDATE stepweave.messages SET status = 'queued', attempts = 0, error = NULL
WHERE id = %(id)s AND status = 'dead' RETURNING conversation;

-- name: await_run
UPDATE stepweave.runs SET conversations = conversations || %(conversation)s::text
WHERE id = %(run)s AND %(conversation)s <> ALL(conversations);

-- name: set_operator
INSERT INTO stepweave.conversations (id, channel, address, operator) VALUES (%(id)s, %(channel)s, %(address)s, %(operator)s)
ON CONFLICT (id) DO UPDATE SET operator = excluded.operator;

-- name: prune
WITH old AS (
    DELETE FROM stepweave.messages WHERE id IN (
        SELECT id FROM stepweave.messages
        WHERE at < to_timestamp(%(before)s) AND status NOT IN ('queued', 'started') ORDER BY at LIMIT %(limit)s
    ) RETURNING id
), emptied AS (
    DELETE FROM stepweave.conversations WHERE NOT EXISTS (SELECT FROM old)
      AND active_at < to_timestamp(%(before)s) AND operator IS NULL
      AND NOT EXISTS (SELECT FROM stepweave.messages WHERE conversation = conversations.id)
)
SELECT count(*) FROM old;
