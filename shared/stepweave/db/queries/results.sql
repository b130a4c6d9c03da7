-- name: of_iterations
-- The outputs of a body's end nodes. An iteration that has none gives one row of nulls.
SELECT index, node, output FROM unnest((SELECT %(indices)s::integer[])) AS index LEFT JOIN LATERAL (
    SELECT node, output FROM stepweave.journal
    WHERE run = %(run)s AND path = %(loop)s || ':' || index AND node = ANY((SELECT %(nodes)s::text[])::text[])
      AND status IN ('succeeded', 'recovered', 'skipped') OFFSET 0
) AS entry ON true ORDER BY index;

-- name: finish_item
-- Marks an item as done, and adds its result to the loop's bytes. `total` is null if the result is too small to count.
-- No row comes back if the item is not held.
WITH done AS (
    UPDATE stepweave.items SET state = 'done'
    WHERE run = %(run)s AND loop = %(loop)s AND index = %(index)s AND state || '' IN ('running', 'resting')
    RETURNING lane, (
        SELECT sum(octet_length(output)) FROM stepweave.journal
        WHERE run = %(run)s AND path = %(path)s AND node = ANY((SELECT %(nodes)s::text[])::text[])
          AND status IN ('succeeded', 'recovered', 'skipped')
    ) AS bytes
), counted AS (
    INSERT INTO stepweave.result_bytes (run, loop, shard, bytes)
    SELECT %(run)s, %(loop)s, mod(lane, %(shards)s), bytes FROM done WHERE bytes > %(small)s
    ON CONFLICT (run, loop, shard) DO UPDATE SET bytes = result_bytes.bytes + excluded.bytes
    RETURNING shard, bytes
)
SELECT (
    SELECT bytes + (
        SELECT coalesce(sum(bytes), 0) FROM stepweave.result_bytes
        WHERE run = %(run)s AND loop = %(loop)s AND shard <> counted.shard
    ) FROM counted
) AS total FROM done;
