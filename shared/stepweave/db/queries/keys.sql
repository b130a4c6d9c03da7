-- name: create
-- Repeating it gives the same row. Another key of that name gives none.
INSERT INTO stepweave.keys (id, name, hash, role, flows, created_by)
VALUES (%(id)s, %(name)s, %(hash)s, %(role)s, %(flows)s, %(by)s)
ON CONFLICT (name) WHERE revoked_at IS NULL DO UPDATE SET name = keys.name WHERE keys.id = %(id)s
RETURNING *;

-- name: use
-- The last use is noted once a minute, so that a busy key's requests do not queue on its row.
WITH noted AS (
    UPDATE stepweave.keys SET last_used_at = now()
    WHERE hash = %(hash)s AND revoked_at IS NULL AND coalesce(last_used_at < now() - interval '1 minute', true)
)
SELECT id, name, role, flows FROM stepweave.keys WHERE hash = %(hash)s AND revoked_at IS NULL;

-- name: list
SELECT * FROM stepweave.keys WHERE id > %(after)s ORDER BY id LIMIT %(limit)s;

-- name: revoke
UPDATE stepweave.keys SET revoked_at = now() WHERE name = %(name)s AND revoked_at IS NULL RETURNING *;

-- name: follow_flow
-- After a rename, or without `to` a deletion: whoever takes the old name must not take the keys with it.
UPDATE stepweave.keys SET flows = array_remove(array_replace(flows, %(name)s::text, %(to)s::text), NULL)
WHERE %(name)s::text = ANY(flows) AND revoked_at IS NULL;

-- name: run_owner
SELECT flow FROM stepweave.run_owners WHERE run = %(run)s;
