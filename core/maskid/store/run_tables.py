"""The tables of evaluation runs, as format 1 has them. Only ``run_samples`` holds names and files' paths."""

RUN_TABLES = """
CREATE TABLE runs (
    id BIGINT NOT NULL,
    owner VARCHAR NOT NULL,
    created DOUBLE NOT NULL,
    title VARCHAR NOT NULL,
    source VARCHAR NOT NULL,     -- JSON: where the dataset lies
    settings VARCHAR NOT NULL,   -- JSON, with the seed
    pack_hash VARCHAR NOT NULL,
    fingerprint VARCHAR NOT NULL,
    status VARCHAR NOT NULL,     -- running, cancelled, failed or done
    message VARCHAR NOT NULL,    -- what it is doing, or why it failed
    done BIGINT NOT NULL,
    total BIGINT NOT NULL,
    seconds_left DOUBLE
);
CREATE TABLE run_results (run BIGINT NOT NULL, method VARCHAR NOT NULL, result VARCHAR NOT NULL);
CREATE TABLE run_samples (
    run BIGINT NOT NULL,
    number INTEGER NOT NULL,
    path VARCHAR NOT NULL,
    person VARCHAR NOT NULL,
    digest VARCHAR NOT NULL,
    role VARCHAR NOT NULL,
    mask VARCHAR NOT NULL,
    template VARCHAR NOT NULL,
    problem VARCHAR NOT NULL,
    note VARCHAR NOT NULL
);
CREATE TABLE run_trials (
    run BIGINT NOT NULL,
    method VARCHAR NOT NULL,
    number INTEGER NOT NULL,
    probe INTEGER NOT NULL,      -- probe, own and rival are numbers of samples
    genuine BOOLEAN NOT NULL,
    own INTEGER,
    own_score DOUBLE,
    rival INTEGER,
    rival_score DOUBLE,
    rank INTEGER,
    threshold DOUBLE,
    accepted BOOLEAN NOT NULL
);

CREATE TABLE run_cache (
    key VARCHAR NOT NULL,        -- a hash of the file's content and of all that was done to it
    digest VARCHAR NOT NULL,
    descriptor BLOB,
    remark VARCHAR NOT NULL,     -- why there is no descriptor, or what was unusual
    reading FLOAT NOT NULL,      -- seconds that each stage took
    masking FLOAT NOT NULL,
    detection FLOAT NOT NULL,
    embedding FLOAT NOT NULL
);
CREATE TABLE run_cache_uses (run BIGINT NOT NULL, key VARCHAR NOT NULL);
"""
