-- The bytes of a loop's results so far. Its lanes are spread over several rows, so that they seldom wait for each other.
CREATE TABLE stepweave.result_bytes (
    run text COLLATE "C" NOT NULL REFERENCES stepweave.runs ON DELETE CASCADE,
    loop text COLLATE "C" NOT NULL,
    shard integer NOT NULL,
    bytes bigint NOT NULL,
    PRIMARY KEY (run, loop, shard)
);

-- A large record that is being rewritten has JSON's null as `searchable`, which keeps it out of `records_by_content`.
CREATE INDEX records_unindexed ON stepweave.records (state, updated_at) WHERE searchable = 'null';

-- lz4 compresses a record several times as fast as the default. Those that are stored stay as they are.
DO $$ BEGIN
    ALTER TABLE stepweave.records ALTER COLUMN data SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL;
END $$;
