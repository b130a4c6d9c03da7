-- name: steps
SELECT number, kind, attempt, message, key, started_at FROM stepweave.agent_steps
WHERE run = %(run)s AND thread = %(thread)s ORDER BY number;

-- name: earlier_steps
-- The same conversation, as far as the latest earlier attempt at the same work got.
SELECT run, number, kind, key FROM stepweave.agent_steps
WHERE thread = %(thread)s AND run = (
    SELECT runs.id FROM stepweave.runs JOIN stepweave.agent_steps ON run = runs.id AND thread = %(thread)s AND number = 0
    WHERE (origin = %(origin)s AND origin <> runs.id OR runs.id = %(origin)s) AND runs.id <> %(run)s
    ORDER BY runs.id DESC LIMIT 1
) ORDER BY number;

-- name: take_over
WITH noted AS (
    UPDATE stepweave.journal SET flawed = true WHERE %(flawed)s AND run = %(run)s AND path = %(path)s AND node = %(node)s
)
INSERT INTO stepweave.agent_steps (
    run, thread, number, path, node, attempt, kind, name, message, key, input_tokens, output_tokens, cost_usd, started_at
)
SELECT %(run)s, thread, number, %(path)s, node, 0, kind, name, message, key, 0, 0, 0, started_at
FROM stepweave.agent_steps
WHERE run = %(source)s AND thread = %(thread)s AND (%(until)s::integer IS NULL OR number < %(until)s)
ORDER BY number ON CONFLICT DO NOTHING;

-- name: add_step
-- No row comes back if another delivery got there first. `root` is null without a budget.
WITH step AS (
    INSERT INTO stepweave.agent_steps (
        run, thread, number, path, node, attempt, kind, name, message, key, input_tokens, output_tokens, cost_usd,
        started_at
    ) SELECT id, %(thread)s, %(number)s, %(path)s, %(node)s, %(attempt)s, %(kind)s, %(name)s, %(message)s, %(key)s,
             %(input_tokens)s, %(output_tokens)s, %(cost_usd)s, to_timestamp(%(started)s)
    FROM stepweave.runs WHERE id = %(run)s ON CONFLICT DO NOTHING
    RETURNING cost_usd
), spent AS (
    INSERT INTO stepweave.spending (root, cost_usd) SELECT %(root)s, cost_usd FROM step WHERE %(root)s::text IS NOT NULL
    ON CONFLICT (root) DO UPDATE SET cost_usd = spending.cost_usd + excluded.cost_usd
)
SELECT true AS added FROM step;

-- name: spent
SELECT cost_usd FROM stepweave.spending WHERE root = %(root)s;

-- name: usage
-- By top-level node of the run. A sub-flow counts towards the node that called it.
WITH RECURSIVE tree AS (
    SELECT id, NULL::text COLLATE "C" AS under FROM stepweave.runs WHERE id = %(run)s
    UNION ALL
    SELECT child.id, coalesce(under, nullif(split_part(parent_path, ':', 1), ''), parent_node)
    FROM tree, LATERAL (SELECT * FROM stepweave.runs WHERE parent = tree.id OFFSET 0) AS child
)
SELECT coalesce(under, nullif(split_part(path, ':', 1), ''), node) AS node,
       sum(input_tokens)::bigint AS input_tokens, sum(output_tokens)::bigint AS output_tokens,
       CASE WHEN count(*) = count(cost_usd) THEN sum(cost_usd) END AS cost_usd
FROM tree, LATERAL (SELECT * FROM stepweave.agent_steps WHERE run = tree.id AND kind = 'model' OFFSET 0) AS step GROUP BY 1;

-- name: calls
SELECT id, path, node, attempt, kind, name, input_tokens, output_tokens, cost_usd, started_at, ended_at,
       CASE WHEN octet_length(message) <= %(most)s THEN message END AS message
FROM stepweave.agent_steps
WHERE run = %(run)s AND id > %(after)s AND (%(node)s::text IS NULL OR node IN (%(node)s, %(node)s || '__item'))
  AND path = coalesce(%(path)s, path)
ORDER BY id LIMIT %(limit)s;

-- name: session
-- Its latest exchanges that began before a moment, in the order of their ends, as many as fit into `most` bytes.
-- It has an id under each name of its flow. Another flow may have had one of those names, so the runs must match.
-- An exchange whose starter was not recorded is for any key that existed then.
-- An unfinished one is under way until its run or its node ends.
SELECT run, thread, messages, finished, NOT finished AND running AND NOT EXISTS (
    SELECT FROM stepweave.agent_steps AS steps JOIN stepweave.journal USING (run, path, node)
    WHERE (run, steps.thread, steps.number) = (latest.run, latest.thread, 0) AND journal.ended_at IS NOT NULL
) AS under_way FROM (
    SELECT *, sum(octet_length(messages)) OVER (ORDER BY at DESC) AS bytes
    FROM unnest(%(sessions)s::text[]) AS given (id), LATERAL (
        SELECT run, thread, messages, finished, at, finished_at, ended_at IS NULL AND error IS NULL AS running
        FROM stepweave.exchanges JOIN stepweave.runs ON runs.id = run
        WHERE session = given.id AND sender = %(sender)s AND at < coalesce(%(before)s, 'infinity'::timestamptz)
          AND thread <> %(thread)s AND flow = (SELECT flow FROM stepweave.runs WHERE id = %(run)s)
          AND CASE WHEN starter_recorded THEN starter IS NOT DISTINCT FROM %(starter)s
              ELSE NOT EXISTS (SELECT FROM stepweave.keys WHERE id = %(starter)s AND created_at > runs.created_at) END
        ORDER BY at DESC LIMIT %(limit)s
    ) AS own ORDER BY at DESC LIMIT %(limit)s
) AS latest WHERE bytes <= %(most)s ORDER BY coalesce(finished_at, at);

-- name: remember
-- A retry of the run goes on in the same thread, and takes the exchange over.
INSERT INTO stepweave.exchanges (session, thread, sender, run, messages, finished)
SELECT %(session)s, %(thread)s, %(sender)s, id, %(messages)s, %(finished)s
FROM stepweave.runs WHERE id = %(run)s AND status <> 'aborted'
ON CONFLICT (session, thread) DO UPDATE SET run = excluded.run, messages = excluded.messages,
    finished = excluded.finished, finished_at = CASE WHEN excluded.finished THEN clock_timestamp() END
WHERE exchanges.run <> excluded.run OR excluded.finished > exchanges.finished;
