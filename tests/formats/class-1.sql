BEGIN TRANSACTION;
CREATE TABLE classes (
        key TEXT PRIMARY KEY,
        opened REAL NOT NULL,
        paused INTEGER NOT NULL DEFAULT 0,
        spent REAL NOT NULL DEFAULT 0,
        max_cost REAL
    );
INSERT INTO "classes" VALUES('Levers',1799506712.0612619,1,0.75,2.5);
CREATE TABLE devices (device TEXT PRIMARY KEY, learner TEXT);
INSERT INTO "devices" VALUES('fedcba9876543210','0123456789abcdef');
CREATE TABLE draft_files (
        learner TEXT NOT NULL REFERENCES pupils ON DELETE CASCADE,
        run TEXT NOT NULL,
        key TEXT NOT NULL UNIQUE,
        field TEXT NOT NULL,
        name TEXT NOT NULL,
        data BLOB NOT NULL
    );
INSERT INTO "draft_files" VALUES('0123456789abcdef','','k','essay','essay.txt',X'4D79206573736179');
CREATE TABLE drafts (
        learner TEXT NOT NULL REFERENCES pupils ON DELETE CASCADE,
        run TEXT NOT NULL,
        data TEXT NOT NULL,
        PRIMARY KEY (learner, run)
    );
INSERT INTO "drafts" VALUES('0123456789abcdef','','["q", {"title": "Mine"}, null]');
CREATE TABLE members (
        class TEXT NOT NULL REFERENCES classes,
        learner TEXT NOT NULL REFERENCES pupils ON DELETE CASCADE,
        variant TEXT NOT NULL,
        PRIMARY KEY (class, learner)
    );
INSERT INTO "members" VALUES('Levers','0123456789abcdef','');
CREATE TABLE pupils (
        learner TEXT PRIMARY KEY,
        name TEXT NOT NULL DEFAULT '',
        code TEXT NOT NULL UNIQUE,
        removed INTEGER NOT NULL DEFAULT 0
    );
INSERT INTO "pupils" VALUES('0123456789abcdef','Ash','28ZU-UEWS',0);
CREATE TABLE variants (
        class TEXT NOT NULL REFERENCES classes,
        name TEXT NOT NULL,
        source TEXT NOT NULL,
        text TEXT NOT NULL,
        PRIMARY KEY (class, name)
    );
INSERT INTO "variants" VALUES('Levers','','','name: Levers
nodes:
  start: {type: start, next: end}
  end: {type: end}
');
CREATE INDEX draft_files_of ON draft_files (learner, run)
    ;
COMMIT;
PRAGMA application_id=1279673164;
PRAGMA user_version=1;
