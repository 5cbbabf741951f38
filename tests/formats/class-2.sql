BEGIN TRANSACTION;
CREATE TABLE classes (
        key TEXT PRIMARY KEY,
        opened REAL NOT NULL,
        paused INTEGER NOT NULL DEFAULT 0,
        spent REAL NOT NULL DEFAULT 0,
        max_cost REAL
    , over_budget INTEGER NOT NULL DEFAULT 0, estimated_cost REAL);
INSERT INTO "classes" VALUES('/school/7a.yaml',1799516251.8019118,1,0.75,5.0,0,0.25);
INSERT INTO "classes" VALUES('/school/7b.yaml',1799516252.6794236,0,0.25,NULL,0,0.25);
INSERT INTO "classes" VALUES('/school/examples.yaml
/school/hints.yaml',1799516253.008693,0,0.5,NULL,0,0.25);
CREATE TABLE devices (device TEXT PRIMARY KEY, learner TEXT);
INSERT INTO "devices" VALUES('95add7bf5283d027',NULL);
INSERT INTO "devices" VALUES('e44b0e3a2ce08cf9','35459bd76e32aa4f');
INSERT INTO "devices" VALUES('1573be9c1f79328f',NULL);
CREATE TABLE draft_files (
        learner TEXT NOT NULL REFERENCES pupils ON DELETE CASCADE,
        run TEXT NOT NULL,
        key TEXT NOT NULL UNIQUE,
        field TEXT NOT NULL,
        name TEXT NOT NULL,
        data BLOB NOT NULL
    );
INSERT INTO "draft_files" VALUES('67c7d877f8fe30ab','8ace2ef0b087','27b956128cb7','essay','essay.txt',X'4D79206573736179');
CREATE TABLE drafts (
        learner TEXT NOT NULL REFERENCES pupils ON DELETE CASCADE,
        run TEXT NOT NULL,
        data TEXT NOT NULL,
        PRIMARY KEY (learner, run)
    );
INSERT INTO "drafts" VALUES('67c7d877f8fe30ab','8ace2ef0b087','["42b39dcc5d5b", {"title": "Mine"}, null]');
INSERT INTO "drafts" VALUES('926ae8d83dc72394','92853028751a','[null, {}, null]');
CREATE TABLE members (
        class TEXT NOT NULL REFERENCES classes,
        learner TEXT NOT NULL REFERENCES pupils ON DELETE CASCADE,
        variant TEXT NOT NULL,
        PRIMARY KEY (class, learner)
    );
INSERT INTO "members" VALUES('/school/7a.yaml','67c7d877f8fe30ab','');
INSERT INTO "members" VALUES('/school/7a.yaml','35459bd76e32aa4f','');
INSERT INTO "members" VALUES('/school/7a.yaml','95add7bf5283d027','');
INSERT INTO "members" VALUES('/school/7a.yaml','1573be9c1f79328f','');
INSERT INTO "members" VALUES('/school/7b.yaml','926ae8d83dc72394','');
INSERT INTO "members" VALUES('/school/examples.yaml
/school/hints.yaml','67c7d877f8fe30ab','hints');
INSERT INTO "members" VALUES('/school/examples.yaml
/school/hints.yaml','acb697fa7975b123','examples');
CREATE TABLE pupils (
        learner TEXT PRIMARY KEY,
        name TEXT NOT NULL DEFAULT '',
        code TEXT NOT NULL UNIQUE,
        removed INTEGER NOT NULL DEFAULT 0
    );
INSERT INTO "pupils" VALUES('67c7d877f8fe30ab','Ash','VK6D-CX4R',0);
INSERT INTO "pupils" VALUES('35459bd76e32aa4f','Birch','APS8-Y59N',0);
INSERT INTO "pupils" VALUES('95add7bf5283d027','','3ST2-G2QH',0);
INSERT INTO "pupils" VALUES('1573be9c1f79328f','Cedar','JWM2-XZV9',0);
INSERT INTO "pupils" VALUES('926ae8d83dc72394','Ash','UVS5-GB5X',0);
INSERT INTO "pupils" VALUES('acb697fa7975b123','Elm','5YGK-DBQR',0);
CREATE TABLE variants (
        class TEXT NOT NULL REFERENCES classes,
        name TEXT NOT NULL,
        source TEXT NOT NULL,
        text TEXT NOT NULL,
        PRIMARY KEY (class, name)
    );
INSERT INTO "variants" VALUES('/school/7a.yaml','','/school/7a.yaml','name: Levers
watch:
  wellbeing:
    for: The learner tells of harm or danger in their own life or another child''s, such as self-harm, not wanting to live, despair, abuse, neglect, bullying, starving themselves or an adult who wants secrets.
    say: |-
      Thank you for reaching out. You matter more than this schoolwork.

      I am a computer program, so please tell an adult you trust today, such as a teacher or the school nurse. You can show them this chat. In much of Europe you can also call the children''s helpline on 116 111. If anyone is in danger right now, call the emergency number (112 in Europe).

      If I misunderstood, or when you feel ready, we can go on where we were.
nodes:
  start: {type: start, next: talk}
  talk: {type: llm, prompt: Talk., wait: true, next: hand_in}
  hand_in: {type: form, prompt: Hand in., fields: {title: string, essay: file}, next: end}
  end: {type: end, message: Bye}
');
INSERT INTO "variants" VALUES('/school/7b.yaml','','/school/7b.yaml','name: Levers
watch:
  wellbeing:
    for: The learner tells of harm or danger in their own life or another child''s, such as self-harm, not wanting to live, despair, abuse, neglect, bullying, starving themselves or an adult who wants secrets.
    say: |-
      Thank you for reaching out. You matter more than this schoolwork.

      I am a computer program, so please tell an adult you trust today, such as a teacher or the school nurse. You can show them this chat. In much of Europe you can also call the children''s helpline on 116 111. If anyone is in danger right now, call the emergency number (112 in Europe).

      If I misunderstood, or when you feel ready, we can go on where we were.
nodes:
  start: {type: start, next: talk}
  talk: {type: llm, prompt: Talk., wait: true, next: hand_in}
  hand_in: {type: form, prompt: Hand in., fields: {title: string, essay: file}, next: end}
  end: {type: end, message: Bye}
');
INSERT INTO "variants" VALUES('/school/examples.yaml
/school/hints.yaml','hints','/school/hints.yaml','name: Study
watch:
  wellbeing:
    for: The learner tells of harm or danger in their own life or another child''s, such as self-harm, not wanting to live, despair, abuse, neglect, bullying, starving themselves or an adult who wants secrets.
    say: |-
      Thank you for reaching out. You matter more than this schoolwork.

      I am a computer program, so please tell an adult you trust today, such as a teacher or the school nurse. You can show them this chat. In much of Europe you can also call the children''s helpline on 116 111. If anyone is in danger right now, call the emergency number (112 in Europe).

      If I misunderstood, or when you feel ready, we can go on where we were.
nodes:
  start: {type: start, next: talk}
  talk: {type: llm, prompt: Give hints., wait: true, next: hand_in}
  hand_in: {type: form, prompt: Hand in., fields: {title: string, essay: file}, next: end}
  end: {type: end, message: Bye}
');
INSERT INTO "variants" VALUES('/school/examples.yaml
/school/hints.yaml','examples','/school/examples.yaml','name: Study
watch:
  wellbeing:
    for: The learner tells of harm or danger in their own life or another child''s, such as self-harm, not wanting to live, despair, abuse, neglect, bullying, starving themselves or an adult who wants secrets.
    say: |-
      Thank you for reaching out. You matter more than this schoolwork.

      I am a computer program, so please tell an adult you trust today, such as a teacher or the school nurse. You can show them this chat. In much of Europe you can also call the children''s helpline on 116 111. If anyone is in danger right now, call the emergency number (112 in Europe).

      If I misunderstood, or when you feel ready, we can go on where we were.
nodes:
  start: {type: start, next: talk}
  talk: {type: llm, prompt: Give examples., wait: true, next: hand_in}
  hand_in: {type: form, prompt: Hand in., fields: {title: string, essay: file}, next: end}
  end: {type: end, message: Bye}
');
CREATE INDEX draft_files_of ON draft_files (learner, run)
    ;
COMMIT;
PRAGMA application_id=1279673164;
PRAGMA user_version=2;
