-- name: add
INSERT INTO stepweave.outbox (id, run, effect)
SELECT * FROM unnest(%(ids)s::text[], %(runs)s::text[], %(effects)s::text[]);

-- name: confirm
DELETE FROM stepweave.outbox WHERE id = ANY(%(ids)s);

-- name: unsent
-- Rows younger than `age` are still in the hands of whoever committed them.
SELECT outbox.id, run, effect, owner
FROM stepweave.outbox, LATERAL (SELECT owner FROM stepweave.runs WHERE id = outbox.run OFFSET 0) AS runs
WHERE owner IS NOT DISTINCT FROM %(owner)s::bigint AND outbox.id > %(after)s
  AND outbox.created_at <= clock_timestamp() - make_interval(secs => %(age)s)
ORDER BY outbox.id LIMIT %(limit)s;
