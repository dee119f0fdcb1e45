-- +goose Up
-- The same SQL serves SQLite and Postgres. Times are milliseconds since 1970, by the database's clock.

CREATE TABLE master_key (
    id    INTEGER PRIMARY KEY CHECK (id = 1),
    proof BYTEA NOT NULL
);

CREATE TABLE tenants (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL UNIQUE,
    token_hash BYTEA NOT NULL UNIQUE,
    policy     BYTEA,
    created    BIGINT NOT NULL,
    last_run   BIGINT NOT NULL DEFAULT 0,
    -- The sum of its runs' sizes.
    stored     BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE secrets (
    tenant_id TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    kind      TEXT NOT NULL,
    name      TEXT NOT NULL,
    sealed    BYTEA NOT NULL,
    updated   BIGINT NOT NULL,
    PRIMARY KEY (tenant_id, kind, name)
);

CREATE TABLE runs (
    id              TEXT PRIMARY KEY,
    tenant_id       TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
    number          BIGINT NOT NULL,
    idempotency_key TEXT,
    fingerprint     BYTEA NOT NULL,
    summary         TEXT NOT NULL,
    state           TEXT NOT NULL,
    -- River's job. A queued run has none while its tenant has no free slot.
    job_id          BIGINT,
    worker          TEXT,
    claim           TEXT,
    -- When a running run counts as cut off, or a queued run's job is next looked at.
    deadline        BIGINT,
    cancel_asked    BOOLEAN NOT NULL DEFAULT FALSE,
    last_entry      BIGINT NOT NULL DEFAULT 0,
    has_report      BOOLEAN NOT NULL DEFAULT FALSE,
    exit_status     INTEGER,
    reason          TEXT NOT NULL DEFAULT '',
    size            BIGINT NOT NULL,
    created         BIGINT NOT NULL,
    started         BIGINT,
    finished        BIGINT,
    UNIQUE (tenant_id, number),
    UNIQUE (tenant_id, idempotency_key)
);
CREATE INDEX runs_open ON runs (tenant_id, number) WHERE finished IS NULL;
CREATE INDEX runs_by_deadline ON runs (deadline) WHERE deadline IS NOT NULL;
CREATE INDEX runs_by_finish ON runs (finished);

-- A run's request, project, log and report, each in sealed parts. A part of the log has the number of its last entry.
CREATE TABLE run_parts (
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    name   TEXT NOT NULL,
    part   BIGINT NOT NULL,
    sealed BYTEA NOT NULL,
    PRIMARY KEY (run_id, name, part)
);
