-- `record` and `report` meet on one row, so whichever comes second sees both the message and the problem.

-- name: record
INSERT INTO stepweave.receipts (id, message, part, attachment)
SELECT %(id)s, id, %(part)s, %(attachment)s FROM stepweave.messages WHERE id = %(message)s
ON CONFLICT (id) DO UPDATE SET message = excluded.message, part = excluded.part, attachment = excluded.attachment
RETURNING *;

-- name: report
-- A report that has found no message in an hour is about one that someone else sent.
WITH strays AS (
    DELETE FROM stepweave.receipts WHERE id IN (
        SELECT id FROM stepweave.receipts
        WHERE message IS NULL AND at < now() - interval '1 hour' AND id <> %(id)s FOR UPDATE SKIP LOCKED
    )
)
INSERT INTO stepweave.receipts (id, problem) VALUES (%(id)s, %(problem)s)
ON CONFLICT (id) DO UPDATE SET problem = excluded.problem RETURNING *;

-- name: message
SELECT messages.id, conversation, ask FROM stepweave.receipts JOIN stepweave.messages ON messages.id = message
WHERE receipts.id = %(id)s;
