-- Statistics lag behind a loop, so the planner may take 10,000 rows for five. Two habits keep a plan from trusting them.
-- A LIMIT is read through a SELECT, so that an index is walked in order, and the rest is not fetched and sorted.
-- A join is a LATERAL with OFFSET 0, so that each row is looked up by its key.

-- name: run
-- The run and its top-level entries, from one snapshot. An output is left out if it is over `most` bytes, or if it
-- would take the outputs, smallest first, past `budget`.
SELECT runs.id, flow, version_id, runs.status, parent, root, retry_of, created_at, runs.ended_at, runs.error,
       labels, coalesce((SELECT name FROM stepweave.keys WHERE keys.id = starter), starter) AS started_by,
       CASE WHEN octet_length(runs.input) <= %(most)s THEN runs.input END AS input,
       CASE WHEN octet_length(result) <= %(most)s THEN result END AS result,
       ARRAY(SELECT id FROM stepweave.runs AS child WHERE child.parent = %(run)s ORDER BY id LIMIT 10000) AS children,
       (SELECT json_agg(entry) FROM (
           SELECT node, status, park, routes, release, started_at, ended_at, journal.error,
                  CASE WHEN octet_length(output) <= %(most)s
                        AND sum(octet_length(output)) OVER (ORDER BY octet_length(output), node) <= %(budget)s
                       THEN output END AS output
           FROM stepweave.journal WHERE run = %(run)s AND path = ''
       ) AS entry) AS entries
FROM stepweave.runs WHERE runs.id = %(run)s;

-- name: status
SELECT status FROM stepweave.runs WHERE id = %(run)s;

-- name: running
SELECT id FROM stepweave.runs WHERE id = ANY(%(runs)s) AND status = 'running';

-- name: run_value
SELECT CASE %(which)s WHEN 'input' THEN input ELSE result END AS value FROM stepweave.runs WHERE id = %(run)s;

-- name: node_value
SELECT CASE WHEN %(which)s = 'input' THEN input WHEN status <> 'cancelled' THEN output END AS value
FROM stepweave.journal WHERE run = %(run)s AND path = %(path)s AND node = %(node)s;

-- name: runs
-- Only one of the two branches gives rows. Each has its own index, which a prepared plan with an OR would not use.
-- With `starter =`, it could walk the primary key past all the runs of a busier key.
WITH found AS NOT MATERIALIZED (
  SELECT runs.id, flow, version, status, parent, root, error, runs.created_at, ended_at, labels, starter,
         coalesce((SELECT name FROM stepweave.keys WHERE keys.id = starter), starter) AS started_by
  FROM stepweave.runs JOIN stepweave.versions ON versions.id = version_id
  WHERE runs.id < %(before)s
    AND (%(flow)s::text IS NULL OR flow = %(flow)s)
    AND (%(status)s::text IS NULL OR status = %(status)s)
    AND (%(parent)s::text IS NULL OR parent = %(parent)s)
    AND (%(flows)s::text[] IS NULL OR (SELECT flow FROM stepweave.run_owners WHERE run = runs.id) = ANY(%(flows)s))
    AND (NOT %(roots)s OR parent IS NULL)
    AND (%(labels)s::text[] IS NULL OR labels @> %(labels)s)
    AND (%(conversation)s::text IS NULL OR runs.id = ANY(ARRAY(
        SELECT run FROM stepweave.messages WHERE conversation = %(conversation)s AND kind IN ('message', 'event')
        UNION SELECT root FROM stepweave.asks JOIN stepweave.runs ON runs.id = run WHERE conversation = %(conversation)s
        UNION SELECT id FROM stepweave.runs WHERE conversations <> '{}' AND conversations @> ARRAY[%(conversation)s::text]
    )))
    AND (%(since)s::timestamptz IS NULL OR runs.created_at >= %(since)s)
    AND (%(until)s::timestamptz IS NULL OR runs.created_at < %(until)s)
)
(SELECT * FROM found WHERE %(starter)s::text IS NULL ORDER BY id DESC LIMIT %(limit)s)
UNION ALL
(SELECT * FROM found WHERE starter BETWEEN %(starter)s AND %(starter)s ORDER BY starter DESC, id DESC LIMIT %(limit)s)
ORDER BY id DESC;

-- name: events
SELECT id, at, type, path, node, data FROM stepweave.events
WHERE run = %(run)s AND id > %(after)s ORDER BY id LIMIT (SELECT %(limit)s::integer);

-- name: iterations
-- A page of a loop's items with their entries. Values are left out as in `run`.
-- Each item looks up its own entries by key. A join would follow statistics, which lag behind a loop.
WITH page AS (
    SELECT * FROM (
        SELECT index, label, state, lane, value, loop || ':' || index AS path, (
            SELECT CASE
                WHEN bool_or(status = 'failed') THEN 'failed'
                WHEN state = 'done' AND bool_or(status = 'recovered') THEN 'recovered'
                WHEN state = 'done' THEN 'succeeded' WHEN state = 'todo' THEN 'pending'
                WHEN state = 'resting' THEN 'waiting' ELSE state END
            FROM stepweave.journal WHERE journal.run = items.run AND path = loop || ':' || index
        ) AS status
        FROM stepweave.items WHERE run = %(run)s AND loop = %(loop)s AND index > %(after)s
          AND index <= CASE WHEN %(status)s::text IS NULL THEN %(after)s::bigint + %(limit)s ELSE 2147483647 END
    ) AS every WHERE %(status)s::text IS NULL OR status = %(status)s ORDER BY index LIMIT %(limit)s
), entries AS (
    SELECT index, node, entry.status, park, routes, release, started_at, ended_at, error,
           CASE WHEN octet_length(output) <= %(most)s
                 AND sum(octet_length(output)) OVER (ORDER BY index, node) <= %(budget)s THEN output END AS output
    FROM page, LATERAL (SELECT * FROM stepweave.journal WHERE run = %(run)s AND path = page.path OFFSET 0) AS entry
)
-- A full join is always hashed or merged. Any other could pass over all the entries for each item.
SELECT index, label, state, status, lane, path, CASE WHEN octet_length(value) <= %(most)s THEN value END AS value, entries
FROM page FULL JOIN (SELECT index, json_agg(entries) AS entries FROM entries GROUP BY index) AS grouped USING (index)
ORDER BY index;
