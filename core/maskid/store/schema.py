"""The store's tables. ``MIGRATIONS[n]`` takes a store from format n to n + 1; released ones never change.

Only ``people`` holds names, so renaming is one update and forgetting leaves no name behind. DuckDB's
foreign keys block updates, so the functions of this package keep the references whole instead.
"""

from maskid.store.run_tables import RUN_TABLES

_FORMAT_1 = """
CREATE TABLE meta (key VARCHAR PRIMARY KEY, value VARCHAR NOT NULL);
CREATE SEQUENCE ids;

CREATE TABLE people (id BIGINT NOT NULL, name VARCHAR NOT NULL, key VARCHAR NOT NULL);
CREATE TABLE photos (
    id BIGINT NOT NULL,
    person BIGINT NOT NULL,
    lookalike BOOLEAN NOT NULL,  -- true for a face that a verdict says is NOT this person
    shows BIGINT,                -- whom a lookalike really shows, if they are enrolled
    sighting BIGINT,             -- the sighting whose verdict added it
    digest VARCHAR NOT NULL,
    label VARCHAR NOT NULL,
    masked BOOLEAN NOT NULL,
    warnings VARCHAR[] NOT NULL,
    resembles BIGINT,            -- another person whom it would be taken for
    unlike BOOLEAN NOT NULL,     -- unlike its person's other photos
    added DOUBLE NOT NULL,       -- times are seconds since 1970, UTC
    portrait BLOB NOT NULL       -- a JPEG of the aligned face with its margin
);
CREATE TABLE descriptors (photo BIGINT NOT NULL, space VARCHAR NOT NULL, descriptor BLOB NOT NULL);

CREATE TABLE sightings (
    id BIGINT NOT NULL,
    time DOUBLE NOT NULL,
    source VARCHAR NOT NULL,
    masked BOOLEAN NOT NULL,
    named BIGINT,
    candidates BIGINT[] NOT NULL,
    scores DOUBLE[] NOT NULL,
    threshold DOUBLE NOT NULL,
    rate DOUBLE NOT NULL,        -- the lowest false-alarm setting that names the first candidate
    photo BIGINT,                -- the gallery photo most like it
    verdict VARCHAR,
    truth BIGINT,
    bytes INTEGER NOT NULL,
    portrait BLOB NOT NULL,
    space VARCHAR NOT NULL,
    descriptor BLOB NOT NULL
);
CREATE TABLE audit (
    batch BIGINT NOT NULL,
    time DOUBLE NOT NULL,
    who VARCHAR NOT NULL,
    sighting BIGINT NOT NULL,
    verdict VARCHAR,             -- null when a verdict was undone
    truth BIGINT
);

CREATE TABLE accounts (
    name VARCHAR NOT NULL,
    role VARCHAR NOT NULL,
    password VARCHAR,            -- a salted hash; null for an account that signs in through OIDC
    failures INTEGER NOT NULL,
    locked_until DOUBLE NOT NULL
);
CREATE TABLE templates (name VARCHAR NOT NULL, template BLOB NOT NULL);
"""

MIGRATIONS = [_FORMAT_1 + RUN_TABLES]
