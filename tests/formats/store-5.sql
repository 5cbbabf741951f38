BEGIN TRANSACTION;
CREATE TABLE assignments (
        id TEXT PRIMARY KEY,
        class TEXT NOT NULL REFERENCES classes,
        name TEXT NOT NULL COLLATE NOCASE,
        served REAL NOT NULL DEFAULT 0,
        closed INTEGER NOT NULL DEFAULT 0,
        grading_run TEXT,
        UNIQUE (class, name)
    );
INSERT INTO "assignments" VALUES('1fe2944dbedc','8fcfc89ad781','Halves',1799522499.1266422,0,NULL);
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
INSERT INTO "classes" VALUES('8fcfc89ad781','7b',1799522499.1266627,0,0,NULL,1,NULL,0.0,0,NULL,NULL);
CREATE TABLE content_references (
        run INTEGER NOT NULL,
        seq INTEGER NOT NULL,
        digest TEXT NOT NULL,
        PRIMARY KEY (run, seq, digest),
        FOREIGN KEY (run, seq) REFERENCES events ON DELETE CASCADE
    ) WITHOUT ROWID;
INSERT INTO "content_references" VALUES(1,0,'45bf038ed2239daaba2616d3');
CREATE TABLE devices (
        device TEXT PRIMARY KEY,
        learner TEXT REFERENCES learners ON DELETE SET NULL,
        last_seen REAL NOT NULL DEFAULT 0
    );
INSERT INTO "devices" VALUES('9d5163ffab333e93','ffda8ccf0c182e07',1799522499.1898611);
CREATE TABLE draft_files (
        assignment TEXT NOT NULL REFERENCES assignments,
        learner TEXT NOT NULL REFERENCES learners ON DELETE CASCADE,
        run TEXT NOT NULL,
        key TEXT NOT NULL UNIQUE,
        field TEXT NOT NULL,
        name TEXT NOT NULL,
        data BLOB NOT NULL
    );
CREATE TABLE drafts (
        assignment TEXT NOT NULL REFERENCES assignments,
        learner TEXT NOT NULL REFERENCES learners ON DELETE CASCADE,
        run TEXT NOT NULL,
        data TEXT NOT NULL,
        PRIMARY KEY (learner, assignment, run)
    );
CREATE TABLE drawn_variants (
        assignment TEXT NOT NULL REFERENCES assignments,
        learner TEXT NOT NULL REFERENCES learners ON DELETE CASCADE,
        variant TEXT NOT NULL,
        PRIMARY KEY (learner, assignment)
    );
CREATE TABLE events (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        seq INTEGER NOT NULL,
        kind TEXT NOT NULL,
        time REAL NOT NULL,
        data TEXT NOT NULL,
        PRIMARY KEY (run, seq)
    );
INSERT INTO "events" VALUES(1,0,'workflow',1799522499.2183609,'{"kind":"workflow","digest":"45bf038ed2239daaba2616d3","name":"Halves","source":"","variables":{"practised":0},"seed":3521695879}');
INSERT INTO "events" VALUES(1,1,'step',1799522499.2367344,'{"kind":"step","node":"start","seconds":0.0001,"status":"done","exit":"next","next":"pre"}');
INSERT INTO "events" VALUES(1,2,'step',1799522499.2387967,'{"kind":"step","node":"pre","seconds":0.0017,"status":"waiting","id":"3e1d0adbeec4","text":"Which is even?","is_private":true,"has_drawn":true}');
INSERT INTO "events" VALUES(1,3,'user',1799522499.2889864,'{"kind":"user","id":"df31831e5c0d","node":"pre","text":"4","is_private":true}');
INSERT INTO "events" VALUES(1,4,'step',1799522499.3016095,'{"kind":"step","node":"pre","seconds":0.0016,"output":"correct","status":"done","exit":"next","next":"pick","is_private":true,"response":{"node":"pre","question":"Which is even?","answer_type":"choice","answers":["4"],"attempts":1,"verdict":"correct","points":1,"max_points":1},"points":[1,1,false],"ends_draws":true}');
INSERT INTO "events" VALUES(1,5,'step',1799522499.4063256,'{"kind":"step","node":"pick","seconds":0.0986,"status":"done","wrote":{"a":661,"practised":1},"exit":"next","next":"part","points":[1,1,false],"ends_draws":true}');
INSERT INTO "events" VALUES(1,6,'step',1799522499.4085665,'{"kind":"step","node":"part","seconds":0.0002,"status":"done","exit":"call","next":"part/start","enters":{"number":4}}');
INSERT INTO "events" VALUES(1,7,'step',1799522499.4088113,'{"kind":"step","node":"part/start","seconds":0.0,"status":"done","exit":"next","next":"part/ask"}');
INSERT INTO "events" VALUES(1,8,'step',1799522499.4846387,'{"kind":"step","node":"part/ask","seconds":0.0756,"status":"waiting","id":"b5142ad914d4","text":"Halve 4."}');
INSERT INTO "events" VALUES(1,9,'user',1799522499.538048,'{"kind":"user","id":"584978c076eb","node":"part/ask","text":"3"}');
INSERT INTO "events" VALUES(1,10,'step',1799522499.5526116,'{"kind":"step","node":"part/ask","seconds":0.0036,"output":"incorrect","status":"done","id":"1e7f1ca6c1b5","text":"I read your answer as $3$. That is not right.\n\n**Hint:** Divide by 2.","exit":"again","next":"part/ask","response":{"node":"part/ask","question":"Halve 4.","answer_type":"number","answers":["3"],"attempts":1,"hints":1,"max_points":1}}');
INSERT INTO "events" VALUES(1,11,'step',1799522499.5596774,'{"kind":"step","node":"part/ask","seconds":0.0008,"status":"waiting"}');
CREATE TABLE files (digest TEXT PRIMARY KEY, content TEXT NOT NULL);
CREATE TABLE flags (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        name TEXT NOT NULL,
        message TEXT NOT NULL,
        time REAL NOT NULL,
        message_id TEXT NOT NULL,
        seen INTEGER NOT NULL DEFAULT 0, urgent INTEGER NOT NULL DEFAULT 1, alerted INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (run, message_id, name)
    );
CREATE TABLE learners (id TEXT PRIMARY KEY, name TEXT NOT NULL DEFAULT '', code TEXT UNIQUE);
INSERT INTO "learners" VALUES('ffda8ccf0c182e07','Ash','TSRK-HJHR');
CREATE TABLE lti_courses (
    class TEXT PRIMARY KEY REFERENCES classes ON DELETE CASCADE,
    platform TEXT NOT NULL REFERENCES lti_platforms ON DELETE CASCADE,
    deployment_id TEXT NOT NULL,
    context_id TEXT NOT NULL,
    UNIQUE (platform, deployment_id, context_id)
);
CREATE TABLE lti_deliveries (
    assignment TEXT NOT NULL REFERENCES lti_links ON DELETE CASCADE,
    learner TEXT NOT NULL REFERENCES lti_users ON DELETE CASCADE,
    due REAL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 0,
    released_points REAL,
    released_max_points REAL,
    message TEXT NOT NULL DEFAULT '',
    timestamp INTEGER NOT NULL DEFAULT 0,
    try_count INTEGER NOT NULL DEFAULT 0,
    status TEXT NOT NULL DEFAULT 'queued',
    error TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (assignment, learner)
);
CREATE TABLE lti_invitations (digest TEXT PRIMARY KEY, expires REAL NOT NULL);
CREATE TABLE lti_links (
    assignment TEXT PRIMARY KEY REFERENCES assignments ON DELETE CASCADE,
    class TEXT NOT NULL REFERENCES lti_courses ON DELETE CASCADE,
    resource_link_id TEXT NOT NULL,
    template TEXT NOT NULL,
    line_item_url TEXT NOT NULL DEFAULT '',
    UNIQUE (class, resource_link_id, template)
);
CREATE TABLE lti_platforms (
    id TEXT PRIMARY KEY,
    issuer TEXT NOT NULL,
    client_id TEXT NOT NULL,
    data TEXT NOT NULL,
    UNIQUE (issuer, client_id)
);
CREATE TABLE lti_used_nonces (nonce TEXT PRIMARY KEY, expires REAL NOT NULL);
CREATE TABLE lti_users (
    learner TEXT PRIMARY KEY REFERENCES learners ON DELETE CASCADE,
    class TEXT NOT NULL REFERENCES lti_courses ON DELETE CASCADE,
    subject TEXT NOT NULL,
    preview INTEGER NOT NULL,
    UNIQUE (class, subject, preview)
);
CREATE TABLE marks (
        assignment TEXT NOT NULL REFERENCES assignments,
        learner TEXT NOT NULL REFERENCES learners ON DELETE CASCADE,
        field TEXT NOT NULL,
        run TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
        returned REAL NOT NULL,
        result TEXT NOT NULL,
        PRIMARY KEY (learner, assignment, field)
    );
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
INSERT INTO "members" VALUES('8fcfc89ad781','ffda8ccf0c182e07',NULL,NULL,0,0);
CREATE TABLE published_files (digest TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE quoted_runs (
        reply TEXT NOT NULL REFERENCES replies ON DELETE CASCADE,
        run TEXT NOT NULL,
        PRIMARY KEY (reply, run)
    ) WITHOUT ROWID;
CREATE TABLE replies (key TEXT PRIMARY KEY, data TEXT NOT NULL);
CREATE TABLE reservations (
        id TEXT PRIMARY KEY,
        class TEXT NOT NULL REFERENCES classes,
        holder TEXT NOT NULL,
        amount REAL NOT NULL,
        cost_if_killed REAL NOT NULL
    );
CREATE TABLE runs (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, started REAL NOT NULL, learner TEXT, halt TEXT, variant TEXT, hidden INTEGER NOT NULL DEFAULT 0, assignment TEXT REFERENCES assignments, attempt INTEGER);
INSERT INTO "runs" VALUES(1,'95469615a2c3',1799522499.2280226,'ffda8ccf0c182e07',NULL,NULL,0,'1fe2944dbedc',1);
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
CREATE TABLE variants (
        assignment TEXT NOT NULL REFERENCES assignments,
        name TEXT NOT NULL,
        source TEXT NOT NULL,
        file_digest TEXT,
        files TEXT,
        bundle TEXT NOT NULL,
        PRIMARY KEY (assignment, name)
    );
INSERT INTO "variants" VALUES('1fe2944dbedc','','','39756df0b761c6a61fcecb62','{}','format: 3
name: Halves
persist: [practised]
max_runs: 2
variables: {practised: 0}
nodes:
  start: {type: start, wait: false, next: pre}
  pre: {type: question, text: Which is even?, options: [3, 4], answer: 4, shuffle_options: true, feedback: false, private: true, next: pick}
  pick: {type: pass, compute: {a: "random_int(1, 999)", practised: state.practised + 1}, score: {points: 1, max_points: 1}, next: part}
  part: {type: subworkflow, workflow: half.yaml, inputs: {number: 4}, outputs: {halved: state.number}, exits: {right: again, wrong: end}}
  again: {type: pass, compute: {b: "random_int(1, 999)"}, next: end}
  end: {type: end, message: "{{ score.points }} of {{ score.max_points }}"}
groups:
  practice: {label: Practice, nodes: [pick, part]}

--- # lessonflow part "half.yaml"
format: 3
variables: {number: 0}
nodes:
  start: {type: start, wait: false, next: ask}
  ask: {type: question, text: "Halve {{ state.number }}.", answer_type: number, answer: "{{ state.number }}/2", hints: [Divide by 2.], on_correct: right, on_incorrect: wrong}
  right: {type: end}
  wrong: {type: end}
');
CREATE TABLE workflows (digest TEXT PRIMARY KEY, text TEXT NOT NULL);
INSERT INTO "workflows" VALUES('45bf038ed2239daaba2616d3','format: 3
name: Halves
persist: [practised]
max_runs: 2
variables: {practised: 0}
watch:
  wellbeing:
    for: The learner tells of harm or danger in their own life or another child''s, such as self-harm, not wanting to live, despair, abuse, neglect, bullying, starving themselves or an adult who wants secrets.
    say: |-
      Thank you for reaching out. You matter more than this schoolwork.

      I am a computer program, so please tell an adult you trust today, such as a teacher or the school nurse. You can show them this chat. In much of Europe you can also call the children''s helpline on 116 111. If anyone is in danger right now, call the emergency number (112 in Europe).

      If I misunderstood, or when you feel ready, we can go on where we were.
nodes:
  start: {type: start, wait: false, next: pre}
  pre: {type: question, text: Which is even?, options: [3, 4], answer: 4, shuffle_options: true, feedback: false, private: true, next: pick}
  pick: {type: pass, compute: {a: "random_int(1, 999)", practised: state.practised + 1}, score: {points: 1, max_points: 1}, next: part}
  part: {type: subworkflow, workflow: half.yaml, inputs: {number: 4}, outputs: {halved: state.number}, exits: {right: again, wrong: end}}
  again: {type: pass, compute: {b: "random_int(1, 999)"}, next: end}
  end: {type: end, message: "{{ score.points }} of {{ score.max_points }}"}
groups:
  practice: {label: Practice, nodes: [pick, part]}

--- # lessonflow part "half.yaml"
format: 3
variables: {number: 0}
nodes:
  start: {type: start, wait: false, next: ask}
  ask: {type: question, text: "Halve {{ state.number }}.", answer_type: number, answer: "{{ state.number }}/2", hints: [Divide by 2.], on_correct: right, on_incorrect: wrong}
  right: {type: end}
  wrong: {type: end}
');
CREATE INDEX workflow_events ON events (run, seq) WHERE kind = 'workflow'
    ;
CREATE INDEX unseen_flags ON flags (time) WHERE NOT seen
    ;
CREATE INDEX members_by_learner ON members (learner);
CREATE INDEX devices_by_learner ON devices (learner);
CREATE INDEX drawn_variants_by_assignment ON drawn_variants (assignment);
CREATE INDEX draft_files_by_learner ON draft_files (learner, assignment, run);
CREATE INDEX marks_by_run ON marks (run);
CREATE INDEX runs_by_assignment ON runs (assignment) WHERE assignment IS NOT NULL;
CREATE INDEX runs_by_learner ON runs (learner, assignment) WHERE learner IS NOT NULL;
CREATE INDEX content_references_by_digest ON content_references (digest);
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
CREATE INDEX quoted_runs_by_run ON quoted_runs (run);
CREATE TRIGGER reference_quoted_runs AFTER INSERT ON replies BEGIN
        INSERT INTO quoted_runs SELECT DISTINCT new.key, value FROM json_each(new.data, '$.run') WHERE value NOT NULL;
    END;
CREATE INDEX lti_due_deliveries ON lti_deliveries (due) WHERE due IS NOT NULL;
CREATE INDEX lti_learner_deliveries ON lti_deliveries (learner);
CREATE TRIGGER lti_queue_new_score AFTER INSERT ON scores BEGIN
    INSERT INTO lti_deliveries (assignment, learner)
    SELECT assignment, learner FROM lti_links JOIN lti_users USING (class)
    WHERE assignment = NEW.assignment AND learner = NEW.learner
    ON CONFLICT DO UPDATE SET due = 0, revision = revision + 1;
END;
CREATE TRIGGER lti_queue_changed_score AFTER UPDATE ON scores BEGIN
    UPDATE lti_deliveries SET due = 0, revision = revision + 1
    WHERE assignment = NEW.assignment AND learner = NEW.learner;
END;
COMMIT;
PRAGMA application_id=1279675479;
PRAGMA user_version=5;
