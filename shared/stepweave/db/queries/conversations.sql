-- name: add_message
-- `due` is null unless the message gives the conversation work. A repeated id adds nothing.
WITH conversation AS (
    INSERT INTO stepweave.conversations AS old (id, channel, address, due_at)
    SELECT %(conversation)s, name, %(address)s, %(due)s FROM stepweave.channels WHERE name = %(channel)s
    ON CONFLICT (id) DO UPDATE
    SET active_at = clock_timestamp(), due_at = least(old.due_at, excluded.due_at), nudges = old.nudges + 1
    RETURNING id
)
INSERT INTO stepweave.messages (id, conversation, kind, status, content, link, ticket, run, ask, recipient, starter)
VALUES (
    %(id)s, (SELECT id FROM conversation), %(kind)s, %(status)s, %(content)s, %(link)s, %(ticket)s, %(run)s, %(ask)s,
    %(recipient)s, (SELECT starter FROM stepweave.runs WHERE id = %(run)s AND %(kind)s::text = 'send')
) ON CONFLICT DO NOTHING;

-- name: add_turn
-- A repeated id adds nothing, and gives no row.
WITH conversation AS (
    INSERT INTO stepweave.conversations AS old (id, channel, address, due_at, is_group)
    SELECT %(conversation)s, name, %(address)s, %(due)s, %(group)s FROM stepweave.channels WHERE name = %(channel)s
    ON CONFLICT (id) DO UPDATE
    SET active_at = clock_timestamp(), due_at = least(old.due_at, excluded.due_at), nudges = old.nudges + 1,
        is_group = old.is_group OR excluded.is_group
    RETURNING id
)
INSERT INTO stepweave.messages (id, conversation, kind, status, content, error)
VALUES (%(id)s, (SELECT id FROM conversation), %(kind)s, %(status)s, %(content)s, %(error)s)
ON CONFLICT DO NOTHING RETURNING id;

-- name: set_opted_out
UPDATE stepweave.conversations SET opted_out = %(opted_out)s WHERE id = %(id)s;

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
-- Channels take turns, so that the backlog of one hides no other's.
SELECT id FROM stepweave.conversations
WHERE due_at <= %(before)s AND (%(worker)s::bigint IS NULL OR worker = %(worker)s)
ORDER BY row_number() OVER (PARTITION BY channel ORDER BY due_at) LIMIT 1000;

-- name: claim
-- A runner whose lock can be had is gone.
UPDATE stepweave.conversations SET worker = %(worker)s
WHERE id = %(id)s AND (worker IS NULL OR worker = %(worker)s OR pg_try_advisory_xact_lock_shared(worker)) RETURNING id;

-- name: message
SELECT messages.*, channel, address, opted_out, (SELECT status FROM stepweave.asks WHERE id = ask) AS ask_status,
       extract(epoch FROM clock_timestamp() - at)::float8 AS age
FROM stepweave.messages LEFT JOIN stepweave.conversations ON conversations.id = conversation
WHERE messages.id = %(id)s;

-- name: by_ticket
SELECT id FROM stepweave.messages WHERE ticket = %(ticket)s;

-- name: undelivered
-- A `send` delivers its own, unless it is being sent again.
SELECT id, attempts FROM stepweave.messages
WHERE conversation = %(conversation)s AND status = 'pending' AND (kind <> 'send' OR retried) ORDER BY number LIMIT 1;

-- name: ended
-- The turn whose run ended first, of those whose reply is still to be recorded.
SELECT messages.id, run, runs.status, result, runs.error FROM stepweave.messages LEFT JOIN stepweave.runs ON runs.id = run
WHERE conversation = %(conversation)s AND messages.status = 'started' AND (runs.id IS NULL OR ended_at IS NOT NULL)
ORDER BY ended_at LIMIT 1;

-- name: end_turn
-- No row comes back if the turn has ended, or has passed to a retry of its run.
UPDATE stepweave.messages SET status = 'handled', error = %(error)s
WHERE id = %(id)s AND status = 'started' AND run = %(run)s RETURNING id;

-- name: reopen_turn
-- Hands a turn to the retry of its run.
UPDATE stepweave.messages SET status = 'started', run = %(run)s, error = NULL
WHERE id = %(id)s AND status IN ('started', 'handled') RETURNING conversation;

-- name: unanswered
-- The last message that started or answered a failed run, unless its handler, or a failed sub-flow's, wrote back.
-- An answer stays with the attempt that it was given to, so every attempt counts.
WITH RECURSIVE tree AS (
    SELECT id, status FROM stepweave.runs WHERE id = %(run)s
    UNION ALL SELECT runs.id, runs.status FROM stepweave.runs JOIN tree ON runs.parent = tree.id
), handlers AS (
    SELECT started_at, ended_at FROM stepweave.journal JOIN tree ON run = tree.id
    WHERE tree.status = 'failed' AND path = '' AND node = %(handler)s
), attempts AS (
    SELECT other.id FROM stepweave.runs AS own
    JOIN stepweave.runs AS other ON other.id = own.origin OR other.origin = own.origin AND other.origin <> other.id
    WHERE own.id = %(run)s
)
SELECT id FROM stepweave.messages
WHERE run IN (SELECT id FROM attempts) AND conversation = %(conversation)s AND kind = 'message' AND status <> 'merged'
  AND NOT EXISTS (
    SELECT FROM stepweave.messages JOIN tree ON run = tree.id JOIN handlers ON at BETWEEN started_at AND ended_at
    WHERE conversation = %(conversation)s AND kind IN ('send', 'ask') AND messages.status <> 'failed'
) ORDER BY number DESC LIMIT 1;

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
SELECT id, number, kind, content, attempts, at, extract(epoch FROM clock_timestamp() - at)::float8 AS age
FROM stepweave.messages WHERE conversation = %(conversation)s AND status = 'queued' ORDER BY number LIMIT %(limit)s;

-- name: open_asks
SELECT id, run, path, node FROM stepweave.asks WHERE conversation = %(conversation)s AND status = 'open';

-- name: showings
-- The messages that put a question, the last delivered first, back to the first whose ask is open. With `ask`, that
-- one's are among them wherever they went. A message that starts with its notice has no question.
WITH open AS (
    SELECT id FROM stepweave.asks WHERE conversation = %(conversation)s AND status = 'open' UNION SELECT %(ask)s
), first AS (
    SELECT min(number) AS number FROM stepweave.messages WHERE kind = 'ask' AND ask IN (SELECT id FROM open)
)
SELECT ask, asks.status AS ask_status, sent_at,
       coalesce(delivered_at, CASE WHEN messages.status = 'sent' THEN at END) AS delivered_at,
       extract(epoch FROM clock_timestamp() - closed_at)::float8 AS closed_seconds
FROM stepweave.messages JOIN stepweave.asks ON asks.id = ask
WHERE kind = 'ask' AND NOT starts_with(content, '{"notice":')
  AND (messages.conversation = %(conversation)s AND number >= (SELECT number FROM first) OR ask = %(ask)s)
ORDER BY coalesce(delivered_at, at) DESC;

-- name: was_tapped
-- Whether the sender has used a button, in a turn since the message that has it.
SELECT id FROM stepweave.messages
WHERE conversation = %(conversation)s AND number > %(after)s AND kind = 'message' AND status IN ('started', 'handled')
  AND strpos(content, %(button)s) > 0 AND stepweave.sender(content) = %(sender)s LIMIT 1;

-- name: set_attempts
UPDATE stepweave.messages SET attempts = %(attempts)s WHERE id = %(id)s;

-- name: set_status
-- No row comes back if something else has moved the message on.
UPDATE stepweave.messages
SET status = %(to)s, run = coalesce(%(run)s, run), ask = coalesce(%(ask)s, ask), error = %(error)s
WHERE id = ANY(%(ids)s) AND status = %(was)s RETURNING id;

-- name: set_progress
UPDATE stepweave.messages SET posted = %(posted)s, attempts = %(attempts)s, not_before = %(not_before)s
WHERE id = %(id)s AND status = 'pending';

-- name: set_posted
-- Records a request that the provider took. With `ago`, the person has had the message for that many seconds.
-- No row comes back if the message has failed meanwhile.
UPDATE stepweave.messages
SET posted = %(posted)s, attempts = 0, not_before = NULL, status = %(status)s, sent_at = coalesce(%(sent_at)s, sent_at),
    delivered_at = coalesce(clock_timestamp() - make_interval(secs => %(ago)s), delivered_at)
WHERE id = %(id)s AND status = 'pending' RETURNING id;

-- name: set_error
UPDATE stepweave.messages SET error = %(error)s WHERE id = %(id)s AND status <> 'failed';

-- name: fail
-- If it is sent again, that starts at the first part which did not arrive.
UPDATE stepweave.messages
SET status = 'failed', error = %(error)s, posted = least(posted, %(part)s), delivered_at = NULL, sent_at = NULL
WHERE id = %(id)s;

-- name: resend
-- It forgets the ids of the parts that go again, so that a report which is repeated does not fail it anew.
WITH message AS (
    UPDATE stepweave.messages SET status = 'pending', attempts = 0, not_before = NULL, error = NULL, retried = true
    WHERE id = %(id)s AND status = 'failed' RETURNING id, posted
), forgotten AS (
    DELETE FROM stepweave.receipts USING message WHERE receipts.message = message.id AND part >= posted
)
SELECT id FROM message;

-- name: hold
-- The lock makes a hand-back either come first, or find the message held.
UPDATE stepweave.messages SET status = 'held' WHERE id = %(id)s AND status = 'queued' AND EXISTS (
    SELECT FROM stepweave.conversations WHERE id = %(conversation)s AND operator IS NOT NULL FOR SHARE
);

-- name: release
-- Queues the dead letters that were retried during a takeover.
UPDATE stepweave.messages SET status = 'queued' WHERE conversation = %(conversation)s AND status = 'held' AND retried;

-- name: revive
UPDATE stepweave.messages SET status = 'queued', attempts = 0, error = NULL, retried = true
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
      AND active_at < to_timestamp(%(before)s) AND operator IS NULL AND NOT opted_out AND alias_of IS NULL
      AND NOT EXISTS (SELECT FROM stepweave.messages WHERE conversation = conversations.id)
)
SELECT count(*) FROM old;
