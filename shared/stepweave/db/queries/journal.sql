-- An array is read through a SELECT, which hides its length. Otherwise Postgres plans anew for every short one.

-- name: visit
-- All that a handler needs before it starts: the run, the iteration, and the entries of a node and its inputs.
SELECT runs.ended_at IS NOT NULL AS run_ended, runs.error IS NOT NULL AS run_failing,
       (SELECT state FROM stepweave.items WHERE run = %(run)s AND loop = %(loop)s AND index = %(index)s) AS item,
       node, journal.status, step, park, deadline, token, routes, release, doomed, progress
FROM stepweave.runs
LEFT JOIN stepweave.journal ON journal.run = %(run)s AND path = %(path)s AND node = ANY((SELECT %(nodes)s::text[])::text[])
WHERE runs.id = %(run)s;

-- name: entries
SELECT node, status, step, park, deadline, token, routes, release, doomed, progress
FROM stepweave.journal WHERE run = %(run)s AND path = %(path)s AND node = ANY((SELECT %(nodes)s::text[])::text[]);

-- name: put
-- A value that is not given stays as it is.
INSERT INTO stepweave.journal (
    run, path, node, scope, status, step, park, deadline, token, routes, release, doomed, progress,
    input, handler_input, key, output, result, handler_result, flawed, error, started_at, ended_at
) VALUES (
    %(run)s, %(path)s, %(node)s, %(scope)s, %(status)s, %(step)s, %(park)s, %(deadline)s, %(token)s, %(routes)s,
    %(release)s, %(doomed)s, %(progress)s, %(input)s, %(handler_input)s, %(key)s, %(output)s, %(result)s,
    %(handler_result)s, coalesce(%(flawed)s, false), %(error)s, to_timestamp(%(started)s), CASE WHEN %(ended)s THEN clock_timestamp() END
) ON CONFLICT (run, path, node) DO UPDATE SET
    status = excluded.status, step = excluded.step, park = excluded.park, deadline = excluded.deadline,
    token = excluded.token, routes = excluded.routes, release = excluded.release, doomed = excluded.doomed,
    progress = excluded.progress,
    input = coalesce(excluded.input, journal.input),
    handler_input = coalesce(excluded.handler_input, journal.handler_input),
    key = coalesce(excluded.key, journal.key),
    output = coalesce(excluded.output, journal.output),
    result = coalesce(excluded.result, journal.result),
    handler_result = coalesce(excluded.handler_result, journal.handler_result),
    flawed = excluded.flawed OR journal.flawed,
    error = coalesce(excluded.error, journal.error),
    started_at = coalesce(journal.started_at, excluded.started_at),
    ended_at = excluded.ended_at;

-- name: end_quietly
-- The one-statement commit of a node whose end decides nothing else. It shares the tree's lock, so such commits
-- never wait for each other, and FOR SHARE makes it see the run as the last exclusive holder left it.
-- No row comes back if the node has a row already, if its iteration is cancelled, or if the run needs a closer look.
WITH run AS (
    SELECT id FROM stepweave.runs
    WHERE id = %(run)s AND (SELECT pg_advisory_xact_lock_shared(hashtextextended(%(root)s, 0)) IS NOT NULL)
      AND status = 'running' AND error IS NULL AND (%(continues)s OR %(scope)s <> ALL(parked_scopes))
    FOR SHARE
), entry AS (
    INSERT INTO stepweave.journal (run, path, node, scope, status, step, routes, input, output, result, started_at, ended_at)
    SELECT id, %(path)s, %(node)s, %(scope)s, %(status)s, 1, %(routes)s, %(input)s, %(output)s, %(result)s,
           to_timestamp(%(started)s), clock_timestamp()
    FROM run WHERE %(path)s = '' OR 'cancelled' <> (
        SELECT state FROM stepweave.items WHERE items.run = run.id AND loop = %(loop)s AND index = %(index)s FOR SHARE
    ) ON CONFLICT DO NOTHING
    RETURNING run, path, node, status
)
INSERT INTO stepweave.events (run, type, path, node) SELECT run, 'node_' || status, path, node FROM entry RETURNING id;

-- name: end_resumed_quietly
-- `end_quietly` for a node that has a row, because it has parked or was released by another commit.
WITH run AS (
    SELECT id FROM stepweave.runs
    WHERE id = %(run)s AND (SELECT pg_advisory_xact_lock_shared(hashtextextended(%(root)s, 0)) IS NOT NULL)
      AND status = 'running' AND error IS NULL AND (%(continues)s OR %(scope)s <> ALL(parked_scopes))
    FOR SHARE
), entry AS (
    UPDATE stepweave.journal
    SET status = %(status)s, step = step + 1, routes = %(routes)s, input = coalesce(%(input)s, input), output = %(output)s,
        result = %(result)s, started_at = coalesce(started_at, to_timestamp(%(started)s)), ended_at = clock_timestamp()
    WHERE run = (SELECT id FROM run) AND path = %(path)s AND node = %(node)s
      AND step = %(step)s AND status = 'running' AND park IS NULL
    RETURNING run, path, node, status
)
INSERT INTO stepweave.events (run, type, path, node) SELECT run, 'node_' || status, path, node FROM entry RETURNING id;

-- name: end_last_quietly
-- Ends a root run's last node, and the run with that output as its result. See `runs.succeed_quietly`.
WITH run AS (
    SELECT id FROM stepweave.runs
    WHERE id = %(run)s AND (SELECT pg_advisory_xact_lock(hashtextextended(%(root)s, 0)) IS NOT NULL)
      AND status = 'running' AND error IS NULL AND conversations = '{}' AND NOT EXISTS (SELECT FROM stepweave.webhooks)
    FOR NO KEY UPDATE
), entry AS (
    INSERT INTO stepweave.journal (run, path, node, scope, status, step, routes, input, output, result, started_at, ended_at)
    SELECT id, %(path)s, %(node)s, %(scope)s, %(status)s, 1, %(routes)s, %(input)s, %(output)s, %(result)s,
           to_timestamp(%(started)s), clock_timestamp()
    FROM run ON CONFLICT (run, path, node) DO UPDATE SET
        status = excluded.status, step = journal.step + 1, routes = excluded.routes,
        input = coalesce(excluded.input, journal.input), output = excluded.output, result = excluded.result,
        started_at = coalesce(journal.started_at, excluded.started_at), ended_at = excluded.ended_at
    WHERE journal.step = %(step)s AND journal.status = 'running' AND journal.park IS NULL
    RETURNING run, path, node, status
), ended AS (
    UPDATE stepweave.runs SET status = 'succeeded', result = %(output)s, ended_at = clock_timestamp()
    WHERE id = (SELECT run FROM entry)
    RETURNING id
)
INSERT INTO stepweave.events (run, type, path, node)
SELECT run, 'node_' || status, path, node FROM entry
UNION ALL SELECT id, 'run_succeeded', NULL, NULL FROM ended
RETURNING id;

-- name: end_items_quietly
-- `end_quietly` for some items of one map, which also hands their lanes the next items while there are any.
-- An item that is not recorded gives no row. Those that hand over are counted as in `results.finish_item`.
WITH run AS (
    SELECT id FROM stepweave.runs
    WHERE id = %(run)s AND (SELECT pg_advisory_xact_lock_shared(hashtextextended(%(root)s, 0)) IS NOT NULL)
      AND status = 'running' AND error IS NULL
    FOR SHARE
), entry AS (
    INSERT INTO stepweave.journal (run, path, node, scope, status, step, input, output, started_at, ended_at)
    SELECT id, %(loop)s || ':' || index, %(node)s, %(scope)s, status, 1, input, output,
           to_timestamp(started), clock_timestamp()
    FROM run, json_to_recordset(%(items)s::json)
        AS ended (index integer, status text, input text, output text, started float8)
    WHERE 'cancelled' <> (
        SELECT state FROM stepweave.items WHERE items.run = run.id AND loop = %(loop)s AND index = ended.index
        FOR NO KEY UPDATE
    ) ON CONFLICT DO NOTHING
    RETURNING run, path, node, status, substr(path, length(%(loop)s) + 2)::integer AS index,
              octet_length(output) AS bytes
), event AS (
    INSERT INTO stepweave.events (run, type, path, node) SELECT run, 'node_' || status, path, node FROM entry
), next AS (
    SELECT ARRAY(
        SELECT index FROM stepweave.items WHERE run || loop = %(run)s || %(loop)s AND state = 'todo'
        ORDER BY index LIMIT (SELECT count(*) FROM entry) FOR UPDATE SKIP LOCKED
    ) AS items, ARRAY(SELECT index FROM entry) AS ended
), done AS (
    UPDATE stepweave.items SET state = 'done'
    WHERE run = %(run)s AND loop = %(loop)s AND state || '' = 'running'
      AND index = ANY((SELECT ended[:cardinality(items)] FROM next)::integer[])
    RETURNING index, lane, execution
), handed AS (
    SELECT done.*, next.items[row_number() OVER (ORDER BY index)] AS next FROM done, next
), claimed AS (
    UPDATE stepweave.items
    SET state = 'running', (lane, execution) = (SELECT lane, execution FROM handed WHERE next = items.index)
    WHERE run = %(run)s AND loop = %(loop)s AND index = ANY(ARRAY(SELECT next FROM handed))
    RETURNING index, value
), counted AS (
    INSERT INTO stepweave.result_bytes (run, loop, shard, bytes)
    SELECT %(run)s, %(loop)s, mod(min(lane), %(shards)s), sum(bytes) FROM entry JOIN done USING (index)
    WHERE bytes > %(small)s HAVING count(*) > 0
    ON CONFLICT (run, loop, shard) DO UPDATE SET bytes = result_bytes.bytes + excluded.bytes
    RETURNING shard, bytes
)
SELECT entry.index, handed.next, (SELECT value FROM claimed WHERE claimed.index = handed.next) AS value, (
    SELECT bytes + (
        SELECT coalesce(sum(bytes), 0) FROM stepweave.result_bytes
        WHERE run = %(run)s AND loop = %(loop)s AND shard <> counted.shard
    ) FROM counted
) AS total
FROM entry LEFT JOIN handed USING (index);

-- name: keep_late_result
-- A call that finished after its run or loop had failed. It starts nothing, but a retry need not pay for it again.
INSERT INTO stepweave.journal (
    run, path, node, scope, status, step, routes, input, key, output, result, handler_input, handler_result, ended_at
)
SELECT id, %(path)s, %(node)s, %(scope)s, 'cancelled', 1, %(routes)s, %(input)s, %(key)s, %(output)s, %(result)s,
       %(handler_input)s, %(handler_result)s, clock_timestamp()
FROM stepweave.runs WHERE id = %(run)s AND status <> 'aborted'
ON CONFLICT (run, path, node) DO UPDATE SET
    output = excluded.output, routes = excluded.routes, input = coalesce(excluded.input, journal.input),
    key = coalesce(excluded.key, journal.key), result = coalesce(excluded.result, journal.result),
    handler_input = coalesce(excluded.handler_input, journal.handler_input), handler_result = excluded.handler_result
WHERE journal.status = 'cancelled' AND journal.output IS NULL;

-- name: outputs
SELECT node, output FROM stepweave.journal
WHERE run = %(run)s AND path = %(path)s AND node = ANY((SELECT %(nodes)s::text[])::text[]) AND status IN ('succeeded', 'recovered', 'skipped');

-- name: values
SELECT input, handler_input, key, error FROM stepweave.journal
WHERE run = %(run)s AND path = %(path)s AND node = %(node)s;

-- name: iteration_outputs
-- The outputs of a body's end nodes, or nulls if together they pass `most` bytes.
SELECT path, node, CASE WHEN sum(octet_length(output)) OVER () <= %(most)s THEN output END AS output
FROM stepweave.journal
WHERE run = %(run)s AND path >= %(under)s AND path < %(under)s || '~' AND node || '' = ANY(%(nodes)s)
  AND status IN ('succeeded', 'recovered', 'skipped');

-- name: waiting
SELECT EXISTS (
    SELECT FROM stepweave.journal WHERE run = %(run)s AND scope = %(scope)s AND path = %(path)s AND status = 'waiting'
) AS here, EXISTS (
    SELECT FROM stepweave.journal WHERE run = %(run)s AND scope = %(scope)s AND status = 'waiting'
) AS in_scope;

-- name: cancel_under
-- Cancels the open entries of the iterations under a path, and gives the tokens that they held.
WITH open AS (
    SELECT path, node, token FROM stepweave.journal
    WHERE run = %(run)s AND path >= %(under)s AND path < %(under)s || '~' AND ended_at IS NULL
), cancelled AS (
    UPDATE stepweave.journal
    SET status = 'cancelled', step = step + 1, park = NULL, deadline = NULL, token = NULL, ended_at = clock_timestamp()
    WHERE run = %(run)s AND path >= %(under)s AND path < %(under)s || '~' AND ended_at IS NULL
), event AS (
    INSERT INTO stepweave.events (run, type, path, node) SELECT %(run)s, 'node_cancelled', path, node FROM open
)
SELECT path, token FROM open WHERE token IS NOT NULL;

-- name: result
SELECT result FROM stepweave.journal WHERE run = %(run)s AND path = %(path)s AND node = %(node)s;
