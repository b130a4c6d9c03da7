-- name: of_conversation
SELECT messages.*, channel, address, (SELECT status FROM stepweave.asks WHERE id = ask) AS ask_status
FROM stepweave.messages JOIN stepweave.conversations ON conversations.id = conversation
WHERE conversation = %(conversation)s AND number > %(after)s ORDER BY number LIMIT %(limit)s;

-- name: of_conversation_newest
SELECT messages.*, channel, address, (SELECT status FROM stepweave.asks WHERE id = ask) AS ask_status
FROM stepweave.messages JOIN stepweave.conversations ON conversations.id = conversation
WHERE conversation = %(conversation)s AND number < %(after)s ORDER BY number DESC LIMIT %(limit)s;

-- name: last_messages
-- Content that is too large for a preview stays in the database.
SELECT last.* FROM unnest(%(conversations)s::text[]) AS wanted (id), LATERAL (
    SELECT conversation, kind, CASE WHEN octet_length(content) <= %(bytes)s THEN content END AS content
    FROM stepweave.messages WHERE conversation = wanted.id COLLATE "C" ORDER BY number DESC LIMIT 1
) AS last;

-- name: dead
SELECT messages.*, channel, address, NULL AS ask_status
FROM stepweave.messages JOIN stepweave.conversations ON conversations.id = conversation
WHERE status = 'dead' AND channel = %(channel)s AND number > %(after)s ORDER BY number LIMIT %(limit)s;

-- name: sent
-- This and the next have a branch for each index, as `views.runs` has.
WITH found AS NOT MATERIALIZED (
  SELECT id, number, run, content, at, starter FROM stepweave.messages
  WHERE kind = 'send' AND status = 'sent' AND number > %(after)s AND (NOT %(inbox)s OR conversation IS NULL)
    AND (%(flows)s::text[] IS NULL OR (SELECT flow FROM stepweave.run_owners WHERE run = messages.run) = ANY(%(flows)s))
)
(SELECT * FROM found WHERE %(starter)s::text IS NULL ORDER BY number LIMIT %(limit)s)
UNION ALL
(SELECT * FROM found WHERE starter BETWEEN %(starter)s AND %(starter)s ORDER BY starter, number LIMIT %(limit)s)
ORDER BY number;

-- name: sent_newest
WITH found AS NOT MATERIALIZED (
  SELECT id, number, run, content, at, starter FROM stepweave.messages
  WHERE kind = 'send' AND status = 'sent' AND number < %(after)s AND (NOT %(inbox)s OR conversation IS NULL)
    AND (%(flows)s::text[] IS NULL OR (SELECT flow FROM stepweave.run_owners WHERE run = messages.run) = ANY(%(flows)s))
)
(SELECT * FROM found WHERE %(starter)s::text IS NULL ORDER BY number DESC LIMIT %(limit)s)
UNION ALL
(SELECT * FROM found WHERE starter BETWEEN %(starter)s AND %(starter)s ORDER BY starter DESC, number DESC LIMIT %(limit)s)
ORDER BY number DESC;

-- name: sent_by_run
WITH RECURSIVE tree AS (
    SELECT id FROM stepweave.runs WHERE id = %(run)s
    UNION ALL
    SELECT child.id FROM tree, LATERAL (SELECT id FROM stepweave.runs WHERE parent = tree.id OFFSET 0) AS child
)
SELECT messages.id, number, run, content, at
FROM tree, LATERAL (SELECT * FROM stepweave.messages WHERE run = tree.id OFFSET 0) AS messages
WHERE kind = 'send' AND status = 'sent' AND number > %(after)s AND (NOT %(inbox)s OR conversation IS NULL)
ORDER BY number LIMIT %(limit)s;

-- name: conversations
SELECT id, channel, address, operator, opted_out, active_at,
       EXISTS (
           SELECT FROM stepweave.messages LEFT JOIN stepweave.runs ON runs.id = run
           WHERE conversation = conversations.id AND messages.status IN ('queued', 'started', 'pending')
             AND (messages.status <> 'started' OR runs.status <> 'waiting')
       ) AS busy
FROM stepweave.conversations
WHERE channel = %(channel)s AND alias_of IS NULL
  AND (active_at, id) < (coalesce(%(before)s, 'infinity'::timestamptz), %(before_id)s)
ORDER BY active_at DESC, id DESC LIMIT %(limit)s;

-- name: conversation
SELECT id, channel, address, operator, opted_out, active_at,
       EXISTS (
           SELECT FROM stepweave.messages LEFT JOIN stepweave.runs ON runs.id = run
           WHERE conversation = %(id)s AND messages.status IN ('queued', 'started', 'pending')
             AND (messages.status <> 'started' OR runs.status <> 'waiting')
       ) AS busy
FROM stepweave.conversations WHERE id = %(id)s;
