-- Each `body` is the JSON form of a type in `model`; the other columns repeat what is searched for.
-- Times are microseconds since 1970. Orders, tasks, families and nodes take their ids from `head.last_id`.

CREATE TABLE head (format BIGINT NOT NULL, revision BIGINT NOT NULL, last_id BIGINT NOT NULL);
INSERT INTO head VALUES (0, 0, 0);

CREATE TABLE switches (body TEXT NOT NULL);
INSERT INTO switches VALUES ('{}');

-- An order that succeeds within its first commit enters only the first two indexes.
CREATE TABLE orders (
    history_id BIGINT PRIMARY KEY,
    name TEXT NOT NULL,      -- its id, a line feed, and `home`
    home TEXT NOT NULL,      -- the chain or job that it was added to
    owner TEXT,              -- the service and user that added it
    parent BIGINT,
    created BIGINT NOT NULL,
    ended BIGINT,
    status BIGINT NOT NULL,
    inside TEXT,             -- the chain or job that it is in, until it ends
    queue TEXT,              -- while it is ready
    priority BIGINT NOT NULL,
    wake_at BIGINT,
    permanent BIGINT,        -- 1 until it ends, if the configuration defines it
    subject BIGINT,          -- the order that it reports on, until it ends
    body TEXT NOT NULL
);
CREATE INDEX orders_by_name ON orders (name, history_id);
CREATE INDEX orders_by_home ON orders (home, history_id);
CREATE INDEX orders_by_parent ON orders (parent, history_id) WHERE parent IS NOT NULL;
CREATE INDEX orders_by_status ON orders (status, history_id) WHERE status <> 3;
CREATE INDEX orders_inside ON orders (inside, history_id) WHERE inside IS NOT NULL;
CREATE INDEX orders_ready ON orders (queue, priority DESC, history_id) WHERE queue IS NOT NULL;
CREATE INDEX orders_waking ON orders (wake_at, history_id) WHERE wake_at IS NOT NULL;
CREATE INDEX orders_permanent ON orders (permanent) WHERE permanent IS NOT NULL;
CREATE INDEX orders_by_subject ON orders (subject) WHERE subject IS NOT NULL;

CREATE TABLE contents (history_id BIGINT PRIMARY KEY, body TEXT NOT NULL, payload BYTEA, request BYTEA, response BYTEA);

-- A body over 256 KiB, to which its order's row points. One that no order has is loose: a node is writing it,
-- or with no node it is being deleted.
CREATE TABLE pieces (body BIGINT NOT NULL, number BIGINT NOT NULL, bytes BYTEA NOT NULL, PRIMARY KEY (body, number));
CREATE TABLE loose_bodies (body BIGINT PRIMARY KEY, node BIGINT);

-- Compressing would take most of a commit's time.
-- postgres: ALTER TABLE pieces ALTER bytes SET STORAGE EXTERNAL;
-- postgres: ALTER TABLE contents ALTER payload SET STORAGE EXTERNAL, ALTER request SET STORAGE EXTERNAL;

-- How many live orders are in each group, so that no limit or overview has to count the backlog.
CREATE TABLE tallies (name TEXT PRIMARY KEY, orders BIGINT NOT NULL, body TEXT NOT NULL);

-- An order's steps are found by following `previous` from its last one.
CREATE TABLE tasks (
    id BIGINT PRIMARY KEY,
    job TEXT NOT NULL,
    previous BIGINT,
    node BIGINT,             -- while it runs
    body TEXT NOT NULL,
    log BYTEA
);
CREATE INDEX tasks_by_job ON tasks (job, id);
CREATE INDEX tasks_running ON tasks (node) WHERE node IS NOT NULL;

CREATE TABLE reports (
    history_id BIGINT NOT NULL,
    task BIGINT NOT NULL,
    name TEXT NOT NULL,
    media_type TEXT NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (history_id, task, name)
);

CREATE TABLE families (id BIGINT PRIMARY KEY, parent BIGINT NOT NULL, due BIGINT, body TEXT NOT NULL);
CREATE INDEX families_by_parent ON families (parent);
CREATE INDEX families_due ON families (due) WHERE due IS NOT NULL;

-- Children that are still to be made, several to a row, with their payloads end to end.
CREATE TABLE items (
    family BIGINT NOT NULL,
    end_index BIGINT NOT NULL,
    body TEXT NOT NULL,
    payloads BYTEA NOT NULL,
    PRIMARY KEY (family, end_index)
);

CREATE TABLE used_keys (hash TEXT PRIMARY KEY, digest TEXT NOT NULL, history_id BIGINT, ends_with BIGINT, expires BIGINT);
CREATE INDEX used_keys_by_order ON used_keys (ends_with) WHERE ends_with IS NOT NULL;
CREATE INDEX used_keys_expiring ON used_keys (expires) WHERE expires IS NOT NULL;

CREATE TABLE nodes (id BIGINT PRIMARY KEY, name TEXT NOT NULL, seat TEXT NOT NULL, started BIGINT NOT NULL, lease_ends BIGINT NOT NULL);
CREATE TABLE duties (name TEXT PRIMARY KEY, node BIGINT, memory TEXT NOT NULL);

CREATE TABLE activity (minute BIGINT PRIMARY KEY, succeeded BIGINT NOT NULL, failed BIGINT NOT NULL);
CREATE TABLE audit (id BIGINT PRIMARY KEY, history_id BIGINT, happened BIGINT NOT NULL, body TEXT NOT NULL);
CREATE INDEX audit_by_order ON audit (history_id, id);
