-- name: count
-- Gives no row if the run has been deleted.
INSERT INTO stepweave.restarts (run, key, attempt)
SELECT id, %(key)s, %(attempt)s FROM stepweave.runs WHERE id = %(run)s
ON CONFLICT (run, key, attempt) DO UPDATE SET count = restarts.count + 1
RETURNING count AS restarts;
