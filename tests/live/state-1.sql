-- A state in format version 1. Every later release must open it: never edit this file.
PRAGMA application_id = 1667330932;
PRAGMA user_version = 1;
CREATE TABLE events (id INTEGER PRIMARY KEY, name TEXT NOT NULL, event_id TEXT, record TEXT NOT NULL, UNIQUE (name, event_id));
CREATE TABLE open_cases (name TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE closes (name TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE alarms (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, time INTEGER NOT NULL, cause TEXT NOT NULL, probability REAL NOT NULL);
CREATE TABLE settings (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO events VALUES
  (1, 'a', '1', '{"case":"a","activity":"Register claim","time":"2030-01-07T09:00:00","event_id":1}'),
  (2, 'b', NULL, '{"case":"b","activity":"Register claim","time":"2030-01-07T10:00:00"}'),
  (3, 'a', '2', '{"case":"a","activity":"Check policy","time":"2030-01-07T11:00:00","event_id":2}');
INSERT INTO open_cases VALUES ('a');
INSERT INTO closes VALUES ('b');
INSERT INTO alarms VALUES (1, 'a', 1894014000000000, 'risk', 0.75);
INSERT INTO settings VALUES ('latest', 1894014000000000), ('closing', '');
