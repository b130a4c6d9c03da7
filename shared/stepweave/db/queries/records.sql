-- name: share_state
-- Taken by every writer, so that the state's schema and aliases stay as they are until it commits.
SELECT pg_advisory_xact_lock_shared(hashtextextended('state ' || %(state)s, 0));

-- name: lock
-- The lock is on the record's id and not its row, so it also orders the writers that find no row.
SELECT definition, survivor, pg_advisory_xact_lock(hashtextextended(coalesce(record, %(id)s), 0))
FROM stepweave.states LEFT JOIN stepweave.aliases ON aliases.id = %(id)s WHERE name = %(state)s;

-- name: current
SELECT data, seq, (SELECT at FROM stepweave.writes WHERE record = %(id)s AND seq = 1) AS created_at
FROM stepweave.records WHERE id = %(id)s;

-- name: op_id_used
SELECT op_id FROM stepweave.op_ids WHERE record = %(id)s AND op_id = %(op_id)s;

-- name: write
WITH record AS (
    INSERT INTO stepweave.records (id, state, target_kind, target_name, kind, key, data, searchable, seq, updated_at)
    VALUES (
        %(id)s, %(state)s, %(target_kind)s, %(target_name)s, %(kind)s, %(key)s, %(data)s, %(searchable)s, 1,
        clock_timestamp()
    ) ON CONFLICT (id) DO UPDATE
    SET data = excluded.data, searchable = excluded.searchable, seq = records.seq + 1, updated_at = excluded.updated_at
    RETURNING id, seq, updated_at
)
INSERT INTO stepweave.writes (record, seq, at, consumer, node, run, paths)
SELECT id, seq, updated_at, %(consumer)s, %(node)s, %(run)s, %(paths)s FROM record RETURNING seq;

-- name: index_postponed
-- All but the latest. One that is being written is about to be the latest.
UPDATE stepweave.records SET searchable = NULL WHERE id = ANY(ARRAY(
    SELECT id FROM stepweave.records WHERE searchable = 'null' AND id = ANY(ARRAY(
        SELECT id FROM stepweave.records WHERE state = %(state)s AND searchable = 'null'
        ORDER BY updated_at DESC OFFSET %(keep)s
    )) FOR NO KEY UPDATE SKIP LOCKED
));

-- name: use_op_id
INSERT INTO stepweave.op_ids (record, op_id, state) VALUES (%(id)s, %(op_id)s, %(state)s);

-- name: get
SELECT id, target_kind, target_name, kind, key, data, seq, updated_at,
       ARRAY(SELECT subject FROM stepweave.aliases WHERE record = records.id ORDER BY subject LIMIT 200) AS aliases
FROM stepweave.records WHERE id = coalesce((SELECT record FROM stepweave.aliases WHERE id = %(id)s), %(id)s);

-- name: list
SELECT id, target_kind, target_name, kind, key, seq, updated_at,
       CASE WHEN octet_length(data) <= %(most)s THEN data END AS data
FROM stepweave.records
WHERE state = %(state)s AND (key, id) > (%(after_key)s, %(after_id)s)
  AND key >= %(prefix)s AND key <= %(prefix)s || chr(1114111)
  AND kind = coalesce(%(kind)s, kind)
  AND target_kind = coalesce(%(target_kind)s, target_kind) AND target_name = coalesce(%(target_name)s, target_name)
  AND (%(text)s::text IS NULL OR strpos(lower(data COLLATE "und-x-icu"), lower(%(text)s COLLATE "und-x-icu")) > 0)
ORDER BY key, id LIMIT %(limit)s;

-- name: search
-- `list`, of the records that the index on their content finds, and of the few that are not in it.
WITH found AS MATERIALIZED (
    SELECT id FROM stepweave.records WHERE coalesce(searchable, data)::jsonb @> %(contains)s::jsonb
    UNION ALL
    SELECT id FROM (SELECT id, data FROM stepweave.records WHERE state = %(state)s AND searchable = 'null' OFFSET 0) AS few
    WHERE data::jsonb @> %(contains)s::jsonb
)
SELECT id, target_kind, target_name, kind, key, seq, updated_at,
       CASE WHEN octet_length(data) <= %(most)s THEN data END AS data
FROM found JOIN stepweave.records USING (id)
WHERE state || '' = %(state)s AND (key, id) > (%(after_key)s, %(after_id)s) AND starts_with(key, %(prefix)s)
  AND kind = coalesce(%(kind)s, kind)
  AND target_kind = coalesce(%(target_kind)s, target_kind) AND target_name = coalesce(%(target_name)s, target_name)
  AND (%(text)s::text IS NULL OR strpos(lower(data COLLATE "und-x-icu"), lower(%(text)s COLLATE "und-x-icu")) > 0)
ORDER BY key, id LIMIT %(limit)s;

-- name: written_since
-- A batch ends with the record that takes it past `bytes`.
SELECT id, target_kind, target_name, kind, key, data, updated_at FROM (
    SELECT *, sum(octet_length(data)) OVER (ORDER BY updated_at, id ROWS UNBOUNDED PRECEDING) AS total
    FROM stepweave.records
    WHERE state = %(state)s AND updated_at >= %(since)s AND (updated_at, id) > (%(since)s, %(after)s)
    ORDER BY updated_at, id LIMIT %(limit)s
) AS batch WHERE total - octet_length(data) < %(bytes)s ORDER BY updated_at, id;

-- name: writes
SELECT seq, at, consumer, node, run, paths FROM stepweave.writes
WHERE record = %(id)s AND seq > %(after)s ORDER BY seq LIMIT %(limit)s;

-- name: fold
-- The source's aliases and used op ids pass to the survivor.
WITH dropped AS (
    DELETE FROM stepweave.records WHERE id = %(source)s
), earlier AS (
    UPDATE stepweave.aliases SET record = %(record)s, survivor = %(survivor)s WHERE record = %(source)s
), used AS (
    DELETE FROM stepweave.op_ids WHERE record = %(source)s RETURNING op_id
), passed AS (
    INSERT INTO stepweave.op_ids (record, op_id, state) SELECT %(record)s, op_id, %(state)s FROM used
    ON CONFLICT DO NOTHING
)
INSERT INTO stepweave.aliases (id, state, subject, record, survivor)
VALUES (%(source)s, %(state)s, %(subject)s, %(record)s, %(survivor)s);

-- name: erase
WITH aliases AS (DELETE FROM stepweave.aliases WHERE record = ANY(%(ids)s) RETURNING id),
     op_ids AS (DELETE FROM stepweave.op_ids WHERE record = ANY(%(ids)s)),
     records AS (DELETE FROM stepweave.records WHERE id = ANY(%(ids)s) RETURNING id)
SELECT (SELECT count(*) FROM records) AS records, (SELECT count(*) FROM aliases) AS aliases;

-- name: older
-- One that an unfinished run has read stays until that run has ended, so that the run's updates find it.
SELECT id FROM stepweave.records
WHERE state = %(state)s AND updated_at < to_timestamp(%(before)s) AND id NOT IN (
    SELECT subject FROM stepweave.runs JOIN stepweave.snapshots ON run = runs.id WHERE ended_at IS NULL
)
ORDER BY updated_at LIMIT %(limit)s;

-- name: snapshot
-- The first snapshot at a place stands, so a node that is delivered again sees what it saw before.
-- If flows were renamed after `last_rename`, it copies nothing and gives those renames.
WITH later AS (
    SELECT number, old, new FROM stepweave.renames WHERE number > %(last_rename)s
), copies AS (
    INSERT INTO stepweave.snapshots (run, subject, place, data, written_at)
    SELECT %(run)s, given.subject, %(place)s, data, updated_at
    FROM unnest(%(subjects)s::text[], %(records)s::text[]) AS given (subject, id)
    LEFT JOIN stepweave.records
      ON records.id = coalesce((SELECT record FROM stepweave.aliases WHERE aliases.id = given.id), given.id)
    WHERE NOT EXISTS (SELECT FROM later)
    ON CONFLICT DO NOTHING
)
SELECT * FROM later ORDER BY number;

-- name: seen
-- The innermost snapshot that found a record.
SELECT data, written_at FROM stepweave.snapshots
WHERE run = %(run)s AND subject = %(subject)s AND place = ANY(%(places)s)
  AND (data IS NOT NULL OR written_at IS NOT NULL)
ORDER BY length(place) DESC LIMIT 1;
