-- Each of these runs under the root run's lock.

-- name: request
-- A place has one call at a time, so a row of another step is one that a crash left behind.
INSERT INTO stepweave.reservations (root, run, path, node, step, usd, seconds)
VALUES (%(root)s, %(run)s, %(path)s, %(node)s, %(step)s, %(usd)s, %(seconds)s)
ON CONFLICT (run, path, node) DO UPDATE SET step = excluded.step, usd = excluded.usd, seconds = excluded.seconds,
    expires_at = CASE WHEN reservations.step = excluded.step AND reservations.expires_at > %(now)s
        THEN reservations.expires_at END;

-- name: get
SELECT expires_at FROM stepweave.reservations WHERE run = %(run)s AND path = %(path)s AND node = %(node)s;

-- name: held
SELECT coalesce(sum(usd), 0) AS usd, max(expires_at) AS until,
       coalesce((SELECT cost_usd FROM stepweave.spending WHERE root = %(root)s), 0) AS spent
FROM stepweave.reservations WHERE root = %(root)s AND (expires_at IS NULL) = false AND expires_at > %(now)s;

-- name: next
SELECT run, path, node, step, usd, seconds FROM stepweave.reservations
WHERE root = %(root)s AND (expires_at IS NULL) = true ORDER BY number LIMIT 1;

-- name: grant
UPDATE stepweave.reservations SET expires_at = %(expires_at)s
WHERE run = %(run)s AND path = %(path)s AND node = %(node)s;

-- name: release
DELETE FROM stepweave.reservations WHERE run = %(run)s AND path = %(path)s AND node = %(node)s AND step = %(step)s;
