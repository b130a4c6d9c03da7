-- name: save
INSERT INTO stepweave.channels (name, document) VALUES (%(name)s, %(document)s)
ON CONFLICT (name) DO UPDATE SET document = excluded.document;

-- name: lock_name
-- It also orders the writers that find no row.
SELECT pg_advisory_xact_lock(hashtextextended('channel ' || %(name)s, 0));

-- name: get
SELECT name, document FROM stepweave.channels WHERE name = %(name)s;

-- name: lock
SELECT document FROM stepweave.channels WHERE name = %(name)s FOR NO KEY UPDATE;

-- name: list
SELECT name, document FROM stepweave.channels WHERE name > %(after)s ORDER BY name LIMIT %(limit)s;

-- name: delete
DELETE FROM stepweave.channels WHERE name = %(name)s;

-- name: every
SELECT name, document FROM stepweave.channels;
