-- `most` is how many characters of a value are read. It is null while traces hold no content.

-- name: tree
WITH RECURSIVE tree AS (
    SELECT id FROM stepweave.runs WHERE id = %(root)s
    UNION ALL
    SELECT child.id FROM tree, LATERAL (SELECT id FROM stepweave.runs WHERE parent = tree.id OFFSET 0) AS child
)
SELECT id FROM tree WHERE id >= %(first)s ORDER BY id;

-- name: run
SELECT id, flow, version_id, status, error, parent, parent_path, parent_node, created_at, ended_at,
       left(input, %(most)s) AS input, left(result, %(most)s) AS output
FROM stepweave.runs WHERE id = %(run)s;

-- name: nodes
SELECT path, node, status, routes, error, started_at, ended_at,
       left(input, %(most)s) AS input, left(output, %(most)s) AS output
FROM stepweave.journal WHERE run = %(run)s AND (path, node) > (%(path)s, %(node)s) AND status <> 'not_taken'
ORDER BY path, node LIMIT (SELECT %(limit)s::integer);

-- name: events
-- Those of a range of paths, or of the run itself, that say more than a span's own times and status.
SELECT path, node, at, type, data FROM stepweave.events
WHERE run = %(run)s AND type <> ALL(%(plain)s)
  AND CASE WHEN %(first)s::text IS NULL THEN node IS NULL ELSE path COLLATE "C" BETWEEN %(first)s AND %(last)s END
ORDER BY id;

-- name: iterations
-- Those of loops. A map's item is a node of its own.
WITH page AS (
    SELECT path, min(coalesce(started_at, ended_at)) AS started_at, max(ended_at) AS ended_at,
           bool_or(status = 'failed') AS failed, substring(path FROM '^(.*)/') AS above, max(scope) AS loop
    FROM stepweave.journal WHERE run = %(run)s AND path > %(path)s AND right(node, 6) <> '__item'
    GROUP BY path ORDER BY path LIMIT (SELECT %(limit)s::integer)
)
SELECT page.*, (
    SELECT ended_at FROM stepweave.journal WHERE run = %(run)s AND path = coalesce(above, '') AND node = loop
) AS loop_ended_at FROM page ORDER BY path;

-- name: calls
-- `before` holds the model's last reply and what has answered it. `task` holds the arguments, for an agent's first call.
SELECT id, thread, number, path, node, kind, name, input_tokens, output_tokens, cost_usd, started_at, ended_at,
       CASE WHEN octet_length(message) <= %(bytes)s THEN message END AS message,
       kind = 'tool' AND message LIKE '%%"failed":true}' AS failed,
       ARRAY(
           SELECT message FROM stepweave.agent_steps
           WHERE %(content)s AND run = step.run AND thread = step.thread AND octet_length(message) <= %(bytes)s
             AND number < step.number AND number >= (
                 SELECT max(number) FROM stepweave.agent_steps
                 WHERE run = step.run AND thread = step.thread AND number < step.number AND kind = 'model'
             ) ORDER BY number
       ) AS before,
       (SELECT coalesce(handler_input, input) FROM stepweave.journal
        WHERE %(content)s AND step.number = 0 AND run = step.run AND path = step.path COLLATE "C"
          AND node = step.node COLLATE "C" AND octet_length(coalesce(handler_input, input)) <= %(bytes)s) AS task
FROM stepweave.agent_steps AS step WHERE run = %(run)s AND id > %(after)s AND attempt > 0 AND kind <> 'correction'
ORDER BY id LIMIT (SELECT %(limit)s::integer);
