-- name: attempts
-- The runs that have tried the same work, the latest first. A root's first attempt is its own origin.
SELECT id, status FROM stepweave.runs WHERE id = %(origin)s OR (origin = %(origin)s AND origin <> id) ORDER BY id DESC;

-- name: link
UPDATE stepweave.runs SET retry_of = %(of)s WHERE id = %(run)s;

-- name: items
SELECT md5(value) AS digest FROM stepweave.items WHERE run = %(run)s AND loop = %(loop)s ORDER BY index;

-- name: values
SELECT value FROM stepweave.items WHERE run = %(run)s AND loop = %(loop)s ORDER BY index;

-- name: entry
-- `discarded` says that it holds, or for a loop that an iteration holds, a failure which a Baton step set aside.
SELECT status, routes, input, output, result, handler_input, handler_result, key, flawed, EXISTS (
    SELECT FROM stepweave.journal
    WHERE run = %(run)s AND path >= %(under)s AND path < %(under)s || '~'
      AND status = 'recovered' AND strpos(output, %(mark)s) > 0
) OR (status = 'recovered' AND strpos(output, %(mark)s) > 0) AS discarded
FROM stepweave.journal WHERE run = %(run)s AND path = %(path)s AND node = %(node)s;

-- name: arguments
SELECT given.path, digest, key FROM unnest(%(paths)s::text[]) WITH ORDINALITY AS given (path, number), LATERAL (
    SELECT md5(input) AS digest, key FROM stepweave.journal
    WHERE run = %(run)s AND path = given.path AND node = %(node)s LIMIT 1
) AS entry ORDER BY number;

-- name: has_reused
SELECT id FROM stepweave.events WHERE run = %(run)s AND type = 'node_reused' LIMIT 1;

-- name: claim
-- Gives the place that has the call, which is the first that asked.
INSERT INTO stepweave.claimed_calls (run, key, place) VALUES (%(run)s, %(key)s, %(place)s)
ON CONFLICT (run, key) DO UPDATE SET place = claimed_calls.place RETURNING place;

-- name: flawed
-- Of the iterations and sub-flows under a node. An empty `under` is the whole run.
-- A sub-flow that was tried again counts only as its last attempt.
WITH RECURSIVE called AS NOT MATERIALIZED (
    SELECT id, status, parent, parent_path, parent_node FROM stepweave.runs AS one
    WHERE NOT EXISTS (
        SELECT FROM (SELECT id, parent FROM stepweave.runs WHERE origin = one.origin AND origin <> id OFFSET 0) AS other
        WHERE other.parent = one.parent AND other.id > one.id
    )
), tree AS (
    SELECT id, status FROM called
    WHERE parent = %(run)s AND parent_path >= %(path)s AND parent_path < %(under)s || '~'
      AND (parent_path = %(path)s AND parent_node = %(node)s OR parent_path >= %(under)s)
    UNION ALL SELECT child.id, child.status FROM tree, LATERAL (SELECT * FROM called WHERE parent = tree.id OFFSET 0) AS child
)
SELECT EXISTS (
    SELECT FROM stepweave.journal
    WHERE run = %(run)s AND path >= %(under)s AND path < %(under)s || '~' AND (status = 'recovered' OR flawed)
) OR EXISTS (
    SELECT FROM tree WHERE status = 'failed' OR EXISTS (
        SELECT FROM stepweave.journal WHERE run = tree.id AND (journal.status = 'recovered' OR flawed) OFFSET 0
    )
) AS flawed;
