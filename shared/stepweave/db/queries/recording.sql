-- name: size
-- What a test of the run would be made from.
SELECT count(*) AS rows, coalesce(sum(bytes), 0) AS bytes FROM (
    SELECT coalesce(octet_length(input), 0) + coalesce(octet_length(handler_input), 0)
           + coalesce(octet_length(result), octet_length(output), 0) AS bytes
    FROM stepweave.journal WHERE run = %(run)s AND (path = '' OR input IS NOT NULL OR handler_input IS NOT NULL)
    UNION ALL SELECT octet_length(message) FROM stepweave.agent_steps WHERE run = %(run)s
) AS parts;

-- name: journal
-- The nodes that made a call, and those whose routes chose a handler.
SELECT path, node, status, routes, input, handler_input, result, handler_result, error, ended_at,
       CASE WHEN input IS NOT NULL OR handler_input IS NOT NULL THEN output END AS output
FROM stepweave.journal
WHERE run = %(run)s AND (input IS NOT NULL OR handler_input IS NOT NULL OR routes <> '{}')
ORDER BY length(path), path, started_at, node;

-- name: steps
SELECT path, node, thread, kind, attempt, message, cost_usd, ended_at FROM stepweave.agent_steps
WHERE run = %(run)s ORDER BY id;

-- name: asks
SELECT path, node, status, answer, error, closed_at FROM stepweave.asks WHERE run = %(run)s ORDER BY id;
