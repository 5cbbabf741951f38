-- A store of format 2. Never edit this file: it stands for what users have saved.
BEGIN TRANSACTION;
CREATE TABLE events (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        seq INTEGER NOT NULL,
        kind TEXT NOT NULL,
        time REAL NOT NULL,
        data TEXT NOT NULL,
        PRIMARY KEY (run, seq)
    );
INSERT INTO "events" VALUES(1,0,'workflow',1.79891199908716726304e+09,'{"kind":"workflow","digest":"68ed56f1a1db07d3ac737916","name":"Untitled","source":""}');
INSERT INTO "events" VALUES(1,1,'user',1.79891199908791184422e+09,'{"kind":"user","id":"d31607be86df","node":"start","text":"first <instructions>"}');
INSERT INTO "events" VALUES(1,2,'step',1.79891199908957767489e+09,'{"kind":"step","node":"start","status":"done","exit":"next","next":"judge","seconds":0.0}');
INSERT INTO "events" VALUES(1,3,'step',1.79891200275244784352e+09,'{"kind":"step","node":"judge","status":"done","output":{"n":2},"kept":["n"],"exit":"next","next":"talk","request":{"prompt":"Answer with a JSON object that has these fields:\n- n (a number)","schema":"{\"type\": \"object\", \"properties\": {\"n\": {\"type\": \"number\"}}, \"required\": [\"n\"], \"additionalProperties\": false}","history":2},"model":"openai/own","usage":[100,20,null],"seconds":3.6637}');
INSERT INTO "events" VALUES(1,4,'step',1798912002.77789,'{"kind":"step","node":"talk","status":"waiting","id":"a98015cbe3d6","text":"Go on.","request":{"prompt":"Teach.\nSeen: 2"},"model":"openai/own","usage":[100,20,null],"seconds":0.0244,"wasted":120}');
INSERT INTO "events" VALUES(1,5,'user',1.79891200278163504596e+09,'{"kind":"user","id":"2eb625326688","node":"talk","text":"a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a a "}');
INSERT INTO "events" VALUES(1,6,'step',1.7989120027836785317e+09,'{"kind":"step","node":"talk","status":"done","exit":"next","next":"judge","seconds":0.0}');
INSERT INTO "events" VALUES(1,7,'step',1.798912002822911501e+09,'{"kind":"step","node":"judge","status":"done","output":{"n":4},"kept":["n"],"exit":"next","next":"talk","request":{"prompt":0,"schema":1,"history":2},"model":"openai/own","usage":[100,20,null],"seconds":0.0403}');
INSERT INTO "events" VALUES(1,8,'step',1.798912002843603611e+09,'{"kind":"step","node":"talk","status":"waiting","id":"3291b419de62","text":"Go on.","request":{"prompt":"Teach.\nSeen: 4"},"model":"openai/own","usage":[100,20,null],"seconds":0.0196,"wasted":120}');
INSERT INTO "events" VALUES(1,9,'user',1.79891200284722208978e+09,'{"kind":"user","id":"38c23012eac3","node":"talk","text":"b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b b "}');
INSERT INTO "events" VALUES(1,10,'step',1.79891200284921765322e+09,'{"kind":"step","node":"talk","status":"done","exit":"next","next":"judge","seconds":0.0}');
INSERT INTO "events" VALUES(1,11,'step',1.79891200288573431965e+09,'{"kind":"step","node":"judge","status":"done","output":{"n":4},"kept":["n"],"exit":"next","next":"talk","request":{"prompt":0,"schema":1,"history":2},"model":"openai/own","usage":[100,20,null],"seconds":0.0377}');
INSERT INTO "events" VALUES(1,12,'step',1.79891200290546607971e+09,'{"kind":"step","node":"talk","status":"waiting","id":"394faea98147","text":"Go on.","request":{"front":[6,0],"prompt":3,"left_out":"<document name=\"Earlier, from the user\">\nfirst <instructions>\n</document>\n\n(3 earlier messages are left out, as the chat is too long for the model.)","history":1},"model":"openai/own","usage":[100,20,null],"seconds":0.0187}');
INSERT INTO "events" VALUES(1,13,'user',1.79891200290868258481e+09,'{"kind":"user","id":"f910c553345a","node":"talk","text":"last"}');
INSERT INTO "events" VALUES(1,14,'step',1.79891200291021704669e+09,'{"kind":"step","node":"talk","status":"done","exit":"next","next":"judge","seconds":0.0}');
INSERT INTO "events" VALUES(1,15,'step',1.79891200293776893619e+09,'{"kind":"step","node":"judge","status":"done","output":{"n":4},"kept":["n"],"exit":"next","next":"talk","request":{"prompt":0,"schema":1,"history":2},"model":"openai/own","usage":[100,20,null],"seconds":0.0284}');
INSERT INTO "events" VALUES(1,16,'step',1.79891200294358348846e+09,'{"kind":"step","node":"talk","status":"waiting","id":"911df228bc0b","text":"Go on.","request":{"front":[6,0],"prompt":3,"left_out":"<document name=\"Earlier, from the user\">\nfirst <instructions>\n</document>\n\n(4 earlier messages are left out, as the chat is too long for the model.)","history":2},"model":"openai/own","usage":[100,20,null],"seconds":0.0047}');
CREATE TABLE files (digest TEXT PRIMARY KEY, content TEXT NOT NULL);
CREATE TABLE replies (key TEXT PRIMARY KEY, data TEXT NOT NULL);
CREATE TABLE runs (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, started REAL NOT NULL, learner TEXT);
INSERT INTO "runs" VALUES(1,'fbc1c5292c50',1.79891199908624386787e+09,'0123456789abcdef');
CREATE TABLE workflows (digest TEXT PRIMARY KEY, text TEXT NOT NULL);
INSERT INTO "workflows" VALUES('68ed56f1a1db07d3ac737916','format: 1
run_ahead: true
nodes:

  start: {type: start, next: judge}
  judge: {type: evaluate, fields: {n: number}, history: 2, next: talk}
  talk: {type: llm, prompt: "Teach.\nSeen: {{ state.n }}", wait: true, next: judge}
');
CREATE INDEX file_events ON events (run, seq) WHERE kind IN ('user', 'answers');
CREATE INDEX workflow_events ON events (run, seq) WHERE kind = 'workflow'
    ;
CREATE INDEX learners ON runs (learner) WHERE learner IS NOT NULL
    ;
COMMIT;
PRAGMA application_id=1279675479;
PRAGMA user_version=2;
