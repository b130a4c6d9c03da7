-- Each of these runs under the root run's lock.

-- name: request
-- A place has one call at a time, so a row of another step is one that a crash left behind.
INSERT INTO stepweave.reservations (root, run, path, node, step, usd, seconds, budget)
VALUES (%(root)s, %(run)s, %(path)s, %(node)s, %(step)s, %(usd)s, %(seconds)s, %(budget)s)
ON CONFLICT (run, path, node) DO UPDATE SET step = excluded.step, usd = excluded.usd, seconds = excluded.seconds,
    started = false, expires_at = CASE WHEN reservations.step = excluded.step AND reservations.expires_at > %(now)s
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

-- name: start
UPDATE stepweave.reservations SET started = true WHERE run = %(run)s AND path = %(path)s AND node = %(node)s;

-- name: free_cancelled
-- A live call gives its own back. That of a submitted request stays until its batch has ended.
WITH freed AS (
    DELETE FROM stepweave.reservations AS own USING stepweave.journal
    WHERE own.root = %(root)s AND NOT own.started AND journal.status = 'cancelled'
      AND (journal.run, journal.path, journal.node) = (own.run, own.path, own.node)
      AND NOT EXISTS (
          SELECT FROM stepweave.batches JOIN stepweave.batch_requests AS sent ON batch = batches.id
          WHERE batches.root = %(root)s AND batches.status IN ('submitting', 'submitted', 'ended') AND NOT woken
            AND (sent.run, sent.path, sent.node) = (own.run, own.path, own.node)
      )
    RETURNING budget
)
SELECT budget FROM freed LIMIT 1;

-- name: abandoned
-- The results of a batch whose nodes were cancelled, and which are still to be charged.
SELECT run, path, node, sent.result
FROM stepweave.batch_requests AS sent
JOIN stepweave.reservations USING (run, path, node) JOIN stepweave.journal USING (run, path, node)
WHERE batch = %(batch)s AND NOT woken AND sent.result IS NOT NULL AND status = 'cancelled' LIMIT %(limit)s;

-- name: charge
-- Turns a reservation into spending, once.
WITH charged AS (
    DELETE FROM stepweave.reservations WHERE run = %(run)s AND path = %(path)s AND node = %(node)s RETURNING root, budget
), spent AS (
    INSERT INTO stepweave.spending (root, cost_usd) SELECT root, %(cost_usd)s FROM charged
    ON CONFLICT (root) DO UPDATE SET cost_usd = spending.cost_usd + excluded.cost_usd
)
SELECT budget FROM charged;

-- name: release
DELETE FROM stepweave.reservations WHERE run = %(run)s AND path = %(path)s AND node = %(node)s AND step = %(step)s;
