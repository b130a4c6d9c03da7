-- name: add
-- For a root run that has just ended. Its export leaves out what earlier ones hold.
INSERT INTO stepweave.notices (id, run, webhook, due_at, since)
SELECT left(encode(sha256(convert_to(runs.id || '/' || coalesce(webhook, ''), 'UTF8')), 'hex'), 32),
       runs.id, webhook, %(now)s, since
FROM stepweave.runs, LATERAL (
    SELECT name AS webhook, NULL::timestamptz AS since FROM stepweave.webhooks
    WHERE (flows IS NULL OR coalesce((SELECT flow FROM stepweave.run_owners WHERE run = runs.id), runs.flow) = ANY(flows))
      AND (statuses IS NULL OR runs.status = ANY(statuses))
    UNION ALL
    SELECT NULL, (SELECT max(until) FROM stepweave.notices WHERE run = runs.id AND status <> 'failed') WHERE %(traced)s
) AS wanted
WHERE runs.id = %(run)s ON CONFLICT DO NOTHING RETURNING id;

-- name: add_export
-- Of an ended run, all spans. Of an open one, those that have ended since the last export.
INSERT INTO stepweave.notices (id, run, due_at, since, until)
SELECT %(id)s, id, %(now)s,
       (SELECT max(until) FROM stepweave.notices WHERE run = runs.id AND status <> 'failed' AND ended_at IS NULL),
       CASE WHEN ended_at IS NULL THEN clock_timestamp() END
FROM stepweave.runs WHERE id = %(run)s RETURNING id;

-- name: last_export
SELECT * FROM stepweave.notices WHERE run = %(run)s AND webhook IS NULL ORDER BY number DESC LIMIT 1;

-- name: due
-- Receivers take turns, so that the backlog of one hides no other's.
SELECT notices.id FROM stepweave.notices, LATERAL (SELECT owner FROM stepweave.runs WHERE id = run OFFSET 0) AS runs
WHERE due_at <= %(before)s AND (webhook IS NOT NULL OR %(traces)s) AND (%(owner)s::bigint IS NULL OR owner = %(owner)s)
ORDER BY row_number() OVER (PARTITION BY webhook ORDER BY due_at) LIMIT 1000;

-- name: claim
-- The attempt is counted first, since it might kill the process.
UPDATE stepweave.notices
SET due_at = %(lost_at)s, claim = claim + 1, attempts = attempts + 1, tried_at = clock_timestamp()
WHERE id = %(id)s AND due_at <= %(now)s RETURNING *;

-- name: get
SELECT notices.*, flow, runs.status AS run_status FROM stepweave.notices JOIN stepweave.runs ON runs.id = run
WHERE notices.id = %(id)s;

-- name: record
UPDATE stepweave.notices
SET status = %(status)s, due_at = %(due_at)s, attempts = %(attempts)s, error = %(error)s, position = %(position)s
WHERE id = %(id)s AND claim = %(claim)s RETURNING id;

-- name: revive
UPDATE stepweave.notices SET status = 'pending', due_at = %(now)s, attempts = 0, error = NULL, claim = claim + 1
WHERE id = %(id)s;

-- name: deliveries
SELECT notices.*, flow, runs.status AS run_status FROM stepweave.notices JOIN stepweave.runs ON runs.id = run
WHERE webhook = %(webhook)s AND number < %(before)s
  AND (%(status)s::text IS NULL OR notices.status = %(status)s) AND (%(run)s::text IS NULL OR run = %(run)s)
ORDER BY number DESC LIMIT %(limit)s;
