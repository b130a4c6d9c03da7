-- name: resolve
SELECT own.address, own.opted_out FROM stepweave.conversations AS given
JOIN stepweave.conversations AS own ON own.id = coalesce(given.alias_of, given.id) WHERE given.id = %(id)s;

-- name: all
-- Every address of the conversation that this one leads to.
WITH own AS (SELECT coalesce(alias_of, id) AS id FROM stepweave.conversations WHERE id = %(id)s)
SELECT address FROM stepweave.conversations WHERE id = (SELECT id FROM own) OR alias_of = (SELECT id FROM own);

-- name: has_written
-- Whether the person has typed from this address. A tap or a hosted form may just bear the one that we wrote to.
SELECT id FROM stepweave.messages
WHERE conversation = %(id)s AND kind = 'message' AND strpos(content, '"button":null') > 0
  AND NOT starts_with(content, '{"id":"form:') LIMIT 1;

-- name: lock
SELECT id FROM stepweave.conversations WHERE id = ANY(%(ids)s) ORDER BY id FOR NO KEY UPDATE;

-- name: open
-- The conversation at the provider's address takes on the takeover and the opt-out of the given one.
INSERT INTO stepweave.conversations AS own (id, channel, address, operator, opted_out, due_at)
SELECT %(own)s, channel, %(address)s, operator, opted_out, 0 FROM stepweave.conversations WHERE id = %(given)s
ON CONFLICT (id) DO UPDATE
SET alias_of = NULL, operator = coalesce(own.operator, excluded.operator), opted_out = own.opted_out OR excluded.opted_out,
    due_at = 0, nudges = own.nudges + 1, active_at = clock_timestamp()
RETURNING id;

-- name: move
-- The message itself is elsewhere if the given address was already an alias.
WITH aliases AS (
    UPDATE stepweave.conversations SET alias_of = %(own)s, operator = NULL, opted_out = false
    WHERE (id = %(given)s OR alias_of = %(given)s) AND id <> %(own)s
), moved AS (
    UPDATE stepweave.messages SET conversation = %(own)s, recipient = coalesce(recipient, %(recipient)s)
    WHERE conversation = %(given)s OR id = %(message)s RETURNING ask
)
UPDATE stepweave.asks SET conversation = %(own)s WHERE id IN (SELECT ask FROM moved) AND conversation IS NOT NULL;
