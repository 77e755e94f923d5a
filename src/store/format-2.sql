-- An id's live runs, however many ended ones follow them.
CREATE INDEX orders_live_by_name ON orders (name, history_id) WHERE ended IS NULL;

-- Orders' folders that go when the row does, one name to a line.
ALTER TABLE loose_bodies ADD COLUMN folders TEXT;

-- Where a report over 256 KiB lies. Large logs and parameters are named in the JSON of their task or order.
ALTER TABLE reports ADD COLUMN body BIGINT;
ALTER TABLE reports ADD COLUMN size BIGINT;
