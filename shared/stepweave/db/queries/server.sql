-- name: probe
-- Changes nothing, but has to be written and committed.
UPDATE stepweave.runners SET id = id WHERE id = %(runner)s;

-- name: runs_by_status
SELECT status, count(*) AS runs FROM stepweave.runs GROUP BY status;
