-- `conversations` are the ids of the person's own. They are also the sender `senders[n]` on `channels[n]`, anywhere.

-- name: senders
-- Of one conversation. A hosted form bears its address in place of a sender.
SELECT DISTINCT stepweave.sender(content) AS sender FROM stepweave.messages
WHERE conversation = %(conversation)s AND kind = 'message' AND NOT starts_with(content, '{"id":"form:') LIMIT 2;

-- name: subjects
-- Every record and alias under one of the keys, with the subject that holds its data.
SELECT state, json_build_array(target_kind, target_name, kind, key)::text AS subject, NULL AS survivor
FROM stepweave.states JOIN stepweave.records ON state = name WHERE key = ANY(%(keys)s)
UNION ALL SELECT state, subject, survivor FROM stepweave.aliases
WHERE subject::jsonb ->> 3 = ANY(%(keys)s) OR survivor::jsonb ->> 3 = ANY(%(keys)s);

-- name: turns
-- What they said in conversations that are not theirs alone.
SELECT messages.id, run, channel, address
FROM unnest(%(channels)s::text[], %(senders)s::text[]) AS given (name, sender)
JOIN stepweave.messages ON kind = 'message' AND md5(stepweave.sender(content)) = md5(given.sender)
JOIN stepweave.conversations ON conversations.id = conversation AND channel = given.name
WHERE conversation <> ALL(%(conversations)s);

-- name: origins
-- A root run and its retries share an origin, and stand or go together.
WITH linked (run) AS (
    SELECT run FROM stepweave.messages WHERE conversation = ANY(%(conversations)s)
    UNION SELECT run FROM stepweave.messages WHERE id = ANY(%(turns)s)
    UNION SELECT run FROM stepweave.asks WHERE conversation = ANY(%(conversations)s)
    UNION SELECT run FROM stepweave.asks WHERE answered_by IS NOT NULL AND md5(answered_by) = ANY(%(answerers)s)
    UNION SELECT run COLLATE "C" FROM stepweave.writes WHERE record = ANY(%(records)s)
    UNION SELECT id FROM stepweave.runs WHERE labels IS NOT NULL AND labels && %(labels)s::text[]
    UNION SELECT id FROM stepweave.runs WHERE conversations <> '{}' AND conversations && %(conversations)s::text[]
    UNION SELECT id FROM stepweave.runs
        WHERE subjects IS NOT NULL AND jsonb_path_query_array(subjects::jsonb, '$.*.*[3]') ?| %(keys)s::text[]
)
SELECT DISTINCT top.origin COLLATE "C" AS origin
FROM linked, LATERAL (
    SELECT origin FROM stepweave.runs WHERE id = (SELECT root FROM stepweave.runs WHERE id = linked.run) OFFSET 0
) AS top
WHERE top.origin COLLATE "C" > %(after)s ORDER BY 1 LIMIT 2000;

-- name: runs
WITH RECURSIVE family (id) AS (
    SELECT id FROM stepweave.runs
    WHERE parent IS NULL AND (id = %(origin)s OR (origin = %(origin)s AND origin <> id))
    UNION ALL SELECT child.id FROM family, LATERAL (SELECT id FROM stepweave.runs WHERE parent = family.id OFFSET 0) AS child
)
SELECT runs.id, flow, parent, ended_at, pins, subjects, conversations, labels
FROM family, LATERAL (SELECT * FROM stepweave.runs WHERE id = family.id OFFSET 0) AS runs ORDER BY runs.id;

-- name: messages
SELECT id, conversation, kind FROM stepweave.messages WHERE run = ANY(%(runs)s);

-- name: naming
-- Those of some messages that hold one of the words.
SELECT id FROM stepweave.messages WHERE id = ANY(%(ids)s) AND content ~* %(pattern)s;

-- name: asks
SELECT id, run, path, node, conversation, md5(answered_by) AS answerer FROM stepweave.asks WHERE run = ANY(%(runs)s);

-- name: blank_asks
-- The row stays, because its node may still have to read how it ended. A question to someone else stays too.
UPDATE stepweave.asks SET answer = CASE WHEN answer IS NOT NULL THEN 'null' END, answered_by = NULL,
    arguments = CASE WHEN conversation = ANY(%(conversations)s) THEN '{"question":"(erased)"}' ELSE arguments END,
    conversation = CASE WHEN conversation <> ALL(%(conversations)s) THEN conversation END,
    error = CASE WHEN error IS NOT NULL THEN '"Its recipient was erased."' END, ticket = NULL, link = NULL
WHERE id = ANY(%(ids)s);

-- name: unlink_runs
-- A copy keeps its row, by which a run that goes on knows that its record was erased.
WITH copies AS (
    UPDATE stepweave.snapshots SET data = NULL, written_at = coalesce(written_at, now())
    WHERE run = ANY(%(runs)s) AND data IS NOT NULL AND subject = ANY(%(records)s)
)
UPDATE stepweave.runs SET conversations = ARRAY(SELECT unnest(conversations) EXCEPT SELECT unnest(%(conversations)s::text[]))
WHERE id = ANY(%(runs)s) AND conversations && %(conversations)s::text[];

-- name: delete_messages
DELETE FROM stepweave.messages WHERE id = ANY(%(ids)s);

-- name: delete_notices
DELETE FROM stepweave.notices WHERE run = %(run)s;

-- name: delete_queued
DELETE FROM stepweave.messages
WHERE status = 'queued' AND (conversation = ANY(%(conversations)s) OR id = ANY(%(turns)s)) RETURNING id;

-- name: count
SELECT (SELECT count(*) FROM stepweave.conversations WHERE id = ANY(%(conversations)s) AND alias_of IS NULL) AS conversations,
       (SELECT count(*) FROM stepweave.messages WHERE conversation = ANY(%(conversations)s) OR id = ANY(%(turns)s))
           AS messages,
       (SELECT count(*) FROM stepweave.records WHERE id = ANY(%(records)s)) AS records,
       (SELECT count(*) FROM stepweave.aliases WHERE record = ANY(%(records)s)) AS aliases;

-- name: delete_conversations
WITH parts AS (DELETE FROM stepweave.restore_parts WHERE created_at < now() - interval '10 minutes')
DELETE FROM stepweave.conversations WHERE id = ANY(%(conversations)s);
