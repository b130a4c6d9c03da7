-- name: join
-- Makes room in the batch that is still gathering, if there is one and it has room.
-- One whose submission failed takes no more, because the provider may have it as it was.
UPDATE stepweave.batches SET requests = requests + 1, bytes = bytes + %(bytes)s, changed_at = %(now)s
WHERE id = (
    SELECT id FROM stepweave.batches
    WHERE root = %(root)s AND status = 'gathering' AND model = %(model)s AND "group" = %(group)s
      AND faults = 0 AND requests < %(most_requests)s AND bytes + %(bytes)s <= %(most_bytes)s
    LIMIT 1
) RETURNING id;

-- name: open
INSERT INTO stepweave.batches (id, root, machine, execution, model, "group", requests, bytes, created_at, changed_at)
VALUES (%(id)s, %(root)s, %(machine)s, %(execution)s, %(model)s, %(group)s, 1, %(bytes)s, %(now)s, %(now)s);

-- name: add_request
INSERT INTO stepweave.batch_requests (id, batch, run, path, node, body)
VALUES (%(id)s, %(batch)s, %(run)s, %(path)s, %(node)s, %(body)s);

-- name: request
SELECT result, error FROM stepweave.batch_requests WHERE id = %(id)s;

-- name: get
SELECT batches.*, runs.status AS run_status FROM stepweave.batches JOIN stepweave.runs ON runs.id = batches.root
WHERE batches.id = %(id)s;

-- name: advance
-- No row comes back if another delivery has moved the batch since it was read.
UPDATE stepweave.batches
SET status = %(to)s, changed_at = %(now)s, handle = coalesce(%(handle)s, handle), faults = faults + %(faults)s
WHERE id = %(id)s AND status = %(status)s AND changed_at = %(changed_at)s RETURNING id;

-- name: wanted
-- The requests whose nodes still wait for them.
SELECT id, body FROM stepweave.batch_requests AS request
WHERE batch = %(batch)s AND 'batch' = (
    SELECT park FROM stepweave.journal WHERE run = request.run AND path = request.path AND node = request.node
) ORDER BY id;

-- name: is_wanted
SELECT id FROM stepweave.batch_requests JOIN stepweave.journal USING (run, path, node)
WHERE batch = %(batch)s AND ended_at IS NULL LIMIT 1;

-- name: handles
SELECT handle FROM stepweave.batches WHERE handle IS NOT NULL AND changed_at >= %(since)s;

-- name: set_results
UPDATE stepweave.batch_requests SET result = given.result
FROM unnest(%(ids)b::text[], %(results)b::text[]) AS given (id, result)
WHERE batch = %(batch)s AND batch_requests.id = given.id;

-- name: close_requests
UPDATE stepweave.batch_requests SET body = NULL, error = CASE WHEN result IS NULL THEN %(error)s END
WHERE batch = %(batch)s;

-- name: wake
UPDATE stepweave.batch_requests SET woken = true
WHERE id IN (SELECT id FROM stepweave.batch_requests WHERE batch = %(batch)s AND NOT woken LIMIT %(limit)s)
RETURNING id, run, path, node;

-- name: kept
SELECT id, root, machine, execution FROM stepweave.batches WHERE root = ANY(%(roots)s) AND status <> 'over';
