"""The SQL of format 5: classes with their assignments and learners, and reference counts for shared content."""

CLASS_TABLES = """
    DROP INDEX learners;
    CREATE TABLE classes (
        id TEXT PRIMARY KEY,
        name TEXT NOT NULL UNIQUE COLLATE NOCASE,
        served REAL NOT NULL DEFAULT 0,
        paused INTEGER NOT NULL DEFAULT 0,
        external INTEGER NOT NULL DEFAULT 0,
        participant_parameter TEXT,
        revision INTEGER NOT NULL DEFAULT 0,
        max_cost REAL,
        spent REAL NOT NULL DEFAULT 0,
        over_budget INTEGER NOT NULL DEFAULT 0,
        highest_cost REAL,
        highest_watch_cost REAL
    );
    CREATE TABLE reservations (
        id TEXT PRIMARY KEY,
        class TEXT NOT NULL REFERENCES classes,
        holder TEXT NOT NULL,
        amount REAL NOT NULL,
        cost_if_killed REAL NOT NULL
    );
    CREATE TABLE assignments (
        id TEXT PRIMARY KEY,
        class TEXT NOT NULL REFERENCES classes,
        name TEXT NOT NULL COLLATE NOCASE,
        served REAL NOT NULL DEFAULT 0,
        closed INTEGER NOT NULL DEFAULT 0,
        grading_run TEXT,
        UNIQUE (class, name)
    );
    CREATE TABLE variants (
        assignment TEXT NOT NULL REFERENCES assignments,
        name TEXT NOT NULL,
        source TEXT NOT NULL,
        file_digest TEXT,
        files TEXT,
        bundle TEXT NOT NULL,
        PRIMARY KEY (assignment, name)
    );
    CREATE TABLE published_files (digest TEXT PRIMARY KEY, data BLOB NOT NULL);
    CREATE TABLE learners (id TEXT PRIMARY KEY, name TEXT NOT NULL DEFAULT '', code TEXT UNIQUE);
    CREATE TABLE members (
        class TEXT NOT NULL REFERENCES classes,
        learner TEXT NOT NULL REFERENCES learners ON DELETE CASCADE,
        participant TEXT,
        consent INTEGER,
        preview INTEGER NOT NULL DEFAULT 0,
        removed INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (class, learner),
        UNIQUE (class, participant)
    );
    CREATE INDEX members_by_learner ON members (learner);
    CREATE TABLE devices (
        device TEXT PRIMARY KEY,
        learner TEXT REFERENCES learners ON DELETE SET NULL,
        last_seen REAL NOT NULL DEFAULT 0
    );
    CREATE INDEX devices_by_learner ON devices (learner);
    CREATE TABLE drawn_variants (
        assignment TEXT NOT NULL REFERENCES assignments,
        learner TEXT NOT NULL REFERENCES learners ON DELETE CASCADE,
        variant TEXT NOT NULL,
        PRIMARY KEY (learner, assignment)
    );
    CREATE INDEX drawn_variants_by_assignment ON drawn_variants (assignment);
    CREATE TABLE drafts (
        assignment TEXT NOT NULL REFERENCES assignments,
        learner TEXT NOT NULL REFERENCES learners ON DELETE CASCADE,
        run TEXT NOT NULL,
        data TEXT NOT NULL,
        PRIMARY KEY (learner, assignment, run)
    );
    CREATE TABLE draft_files (
        assignment TEXT NOT NULL REFERENCES assignments,
        learner TEXT NOT NULL REFERENCES learners ON DELETE CASCADE,
        run TEXT NOT NULL,
        key TEXT NOT NULL UNIQUE,
        field TEXT NOT NULL,
        name TEXT NOT NULL,
        data BLOB NOT NULL
    );
    CREATE INDEX draft_files_by_learner ON draft_files (learner, assignment, run);
    CREATE TABLE marks (
        assignment TEXT NOT NULL REFERENCES assignments,
        learner TEXT NOT NULL REFERENCES learners ON DELETE CASCADE,
        field TEXT NOT NULL,
        run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
        returned REAL NOT NULL,
        result TEXT NOT NULL,
        PRIMARY KEY (learner, assignment, field)
    );
    CREATE INDEX marks_by_run ON marks (run);
    CREATE TABLE scores (
        assignment TEXT NOT NULL REFERENCES assignments ON DELETE CASCADE,
        learner TEXT NOT NULL REFERENCES learners ON DELETE CASCADE,
        points REAL NOT NULL,
        max_points REAL NOT NULL,
        finished INTEGER NOT NULL,
        model_judged INTEGER NOT NULL,
        updated REAL NOT NULL,
        PRIMARY KEY (learner, assignment)
    );
    ALTER TABLE runs ADD COLUMN assignment TEXT REFERENCES assignments;
    ALTER TABLE runs ADD COLUMN attempt INTEGER;
    CREATE INDEX runs_by_assignment ON runs (assignment) WHERE assignment IS NOT NULL;
    CREATE INDEX runs_by_learner ON runs (learner, assignment) WHERE learner IS NOT NULL;
"""

# With these tables, a deletion visits only what the deleted events referred to, however large the store is.
# A file's reference is a list of its name and its digests.
REFERENCE_TABLES = """
    CREATE TABLE content_references (
        run INTEGER NOT NULL,
        seq INTEGER NOT NULL,
        digest TEXT NOT NULL,
        PRIMARY KEY (run, seq, digest),
        FOREIGN KEY (run, seq) REFERENCES events ON DELETE CASCADE
    ) WITHOUT ROWID;
    CREATE INDEX content_references_by_digest ON content_references (digest);
    INSERT INTO content_references SELECT run, seq, json_extract(data, '$.digest') FROM events WHERE kind = 'workflow';
    INSERT OR IGNORE INTO content_references
        SELECT run, seq, part.atom FROM events, json_tree(data, '$.files') AS part
        WHERE kind IN ('user', 'answers') AND typeof(part.key) = 'integer' AND part.key >= 1 AND part.atom IS NOT NULL;
    CREATE TRIGGER reference_workflow AFTER INSERT ON events WHEN new.kind = 'workflow' BEGIN
        INSERT INTO content_references VALUES (new.run, new.seq, json_extract(new.data, '$.digest'));
    END;
    CREATE TRIGGER reference_files AFTER INSERT ON events WHEN new.kind IN ('user', 'answers') BEGIN
        INSERT OR IGNORE INTO content_references SELECT new.run, new.seq, atom FROM json_tree(new.data, '$.files')
        WHERE typeof(key) = 'integer' AND key >= 1 AND atom IS NOT NULL;
    END;
    CREATE TRIGGER delete_unreferenced_content AFTER DELETE ON content_references
    WHEN NOT EXISTS (SELECT 1 FROM content_references WHERE digest = old.digest) BEGIN
        DELETE FROM workflows WHERE digest = old.digest;
        DELETE FROM files WHERE digest = old.digest;
    END;
    DROP INDEX file_events;
    CREATE TABLE quoted_runs (
        reply TEXT NOT NULL REFERENCES replies ON DELETE CASCADE,
        run TEXT NOT NULL,
        PRIMARY KEY (reply, run)
    ) WITHOUT ROWID;
    CREATE INDEX quoted_runs_by_run ON quoted_runs (run);
    INSERT OR IGNORE INTO quoted_runs SELECT replies.key, value FROM replies, json_each(data, '$.run');
    CREATE TRIGGER reference_quoted_runs AFTER INSERT ON replies BEGIN
        INSERT INTO quoted_runs SELECT DISTINCT new.key, value FROM json_each(new.data, '$.run') WHERE value NOT NULL;
    END;
"""
