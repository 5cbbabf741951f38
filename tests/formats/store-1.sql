-- A store of format 1. Never edit this file: it stands for what users have saved.
BEGIN TRANSACTION;
CREATE TABLE events (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        seq INTEGER NOT NULL,
        kind TEXT NOT NULL,
        time REAL NOT NULL,
        data TEXT NOT NULL,
        PRIMARY KEY (run, seq)
    );
INSERT INTO "events" VALUES(1,0,'workflow',1.79890232517395663256e+09,'{"kind":"workflow","digest":"b18c3440d3a7542122a71a25","name":"Format 1","source":""}');
INSERT INTO "events" VALUES(1,1,'user',1.79890232525290107729e+09,'{"kind":"user","id":"82c71fc52fbc","node":"start","text":"hi","files":{"":[["b.txt","1e7438e59ec876052915fbcf"]]}}');
INSERT INTO "events" VALUES(1,2,'step',1.79890232525671792031e+09,'{"kind":"step","node":"start","status":"done","exit":"next","next":"form","seconds":0.0}');
INSERT INTO "events" VALUES(1,3,'step',1.79890232525707697867e+09,'{"kind":"step","node":"form","status":"waiting","id":"754c4ab59836","text":"Hand in.","seconds":0.0001}');
INSERT INTO "events" VALUES(1,4,'answers',1.79890232526338195804e+09,'{"kind":"answers","values":{"bonus":2},"files":{}}');
INSERT INTO "events" VALUES(1,5,'user',1.79890232527018570905e+09,'{"kind":"user","id":"52fb84e67d5d","node":"form","text":"work: a.csv, b.txt\nbonus: 2","values":{"bonus":2},"single":{"work":false},"files":{"work":[["a.csv","3a88cb4e0785262f1a3d84b2"],["b.txt","1e7438e59ec876052915fbcf"]]}}');
INSERT INTO "events" VALUES(1,6,'step',1.79890232527259325977e+09,'{"kind":"step","node":"form","status":"done","exit":"next","next":"read","seconds":0.0}');
INSERT INTO "events" VALUES(1,7,'step',1.79890232531353449823e+09,'{"kind":"step","node":"read","status":"done","output":{"mål":[{"niveau":"a"}]},"kept":["mål"],"wrote":{"count":2},"exit":"next","next":"route","request":{"follow_up":[{"role":"assistant","content":"no"},{"role":"user","content":"That reply does not fit: it is not a JSON object. Send the corrected JSON object only."}],"input":"work: a.csv, b.txt\nbonus: 2","prompt":"Read.\n\nAnswer with a JSON object that has these fields:\n- mål (a list of exactly 1 objects)\n  - niveau (\"a\" or \"b\")","schema":"{\"type\": \"object\", \"properties\": {\"mål\": {\"type\": \"array\", \"items\": {\"type\": \"object\", \"properties\": {\"niveau\": {\"type\": \"string\", \"enum\": [\"a\", \"b\"]}}, \"required\": [\"niveau\"], \"additionalProperties\": false}, \"minItems\": 1, \"maxItems\": 1}}, \"required\": [\"mål\"], \"additionalProperties\": false}","context":["<document name=\"b.txt\">\nBo\n</document>","<document name=\"a.csv\">\nnavn | svar\nÅse | ja\n</document>","<document name=\"b.txt\">\nBo\n</document>"],"history":1},"model":"Script()","seconds":0.0406}');
INSERT INTO "events" VALUES(1,8,'step',1.79890232531476807593e+09,'{"kind":"step","node":"route","status":"done","output":"branch 1","exit":"branch 1","next":"each","seconds":0.0003}');
INSERT INTO "events" VALUES(1,9,'item',1.79890232531627821919e+09,'{"kind":"item","node":"each","label":"a.csv","output":{"twice":2,"mark":1},"request":{"input":"name: a.csv\ntext: navn | svar\nÅse | ja","prompt":"Mark.\n\nAnswer with a JSON object that has these fields:\n- mark (a number)","schema":"{\"type\": \"object\", \"properties\": {\"mark\": {\"type\": \"number\"}}, \"required\": [\"mark\"], \"additionalProperties\": false}","history":0},"model":"Script()","seconds":0.0008,"index":0,"key":"27a0f546778e"}');
INSERT INTO "events" VALUES(1,10,'item',1.79890232531630396843e+09,'{"kind":"item","node":"each","label":"b.txt","error":"The model function Script() raised ZeroDivisionError: division by zero","request":{"input":"name: b.txt\ntext: Bo","prompt":"Mark.\n\nAnswer with a JSON object that has these fields:\n- mark (a number)","schema":"{\"type\": \"object\", \"properties\": {\"mark\": {\"type\": \"number\"}}, \"required\": [\"mark\"], \"additionalProperties\": false}","history":0},"model":"Script()","seconds":0.0008,"index":1,"key":"ee7bed6dbfe1"}');
INSERT INTO "events" VALUES(1,11,'step',1.79890232531791043283e+09,'{"kind":"step","node":"each","status":"failed","error":"1 of 2 failed. Retry runs only those.\nb.txt: The model function Script() raised ZeroDivisionError: division by zero","seconds":0.0029,"items":2}');
INSERT INTO "events" VALUES(1,12,'grant',1.79890232532211804391e+09,'{"kind":"grant","node":"each","waive":true}');
INSERT INTO "events" VALUES(1,13,'step',1.7989023253242821693e+09,'{"kind":"step","node":"each","status":"done","id":"f2dd3853ef76","text":"each: 1 af 2 er færdige.","kept":["results"],"exit":"next","next":"join","items":2,"seconds":0.0003}');
INSERT INTO "events" VALUES(1,14,'step',1.79890232532678031925e+09,'{"kind":"step","node":"join","status":"done","exit":"next","next":"talk","documents":{"Marks":"[{\"label\": \"a.csv\", \"output\": {\"twice\": 2, \"mark\": 1}, \"error\": null}, {\"label\": \"b.txt\", \"output\": null, \"error\": \"The model function Script() raised ZeroDivisionError: division by zero\"}]"},"seconds":0.0002}');
INSERT INTO "events" VALUES(1,15,'step',1.79890232532900714874e+09,'{"kind":"step","node":"talk","status":"done","id":"15108ed71b40","text":"Hello","folded":true,"output":"Hello\nAnswer: 4","kept":["said"],"exit":"next","next":"agree","tool_calls":[{"name":"recording","arguments":{"title":"Note","text":"One"},"id":"call00000","result":"Saved \"Note\".","failed":false}],"documents":{"Note":"One"},"request":{"follow_up":[{"role":"assistant","content":null,"tool_calls":[{"id":"call00000","type":"function","function":{"name":"recording","arguments":"{\"title\": \"Note\", \"text\": \"One\"}"}}]},{"role":"tool","tool_call_id":"call00000","content":"Saved \"Note\"."}],"prompt":"Talk.","tools":"[{\"type\": \"function\", \"function\": {\"name\": \"recording\", \"description\": \"Save a Markdown document that the user can read and edit. A document with the same title is replaced.\", \"parameters\": {\"additionalProperties\": false, \"properties\": {\"title\": {\"title\": \"Title\", \"type\": \"string\"}, \"text\": {\"title\": \"Text\", \"type\": \"string\"}}, \"required\": [\"title\", \"text\"], \"type\": \"object\"}}}]","context":[4,3,4,"<document name=\"Marks\">\n[{\"label\": \"a.csv\", \"output\": {\"twice\": 2, \"mark\": 1}, \"error\": null}, {\"label\": \"b.txt\", \"output\": null, \"error\": \"The model function Script() raised ZeroDivisionError: division by zero\"}]\n</document>"]},"model":"Script()","seconds":0.0021}');
INSERT INTO "events" VALUES(1,16,'step',1.79890232533234047888e+09,'{"kind":"step","node":"agree","status":"waiting","id":"07541c38b3e7","text":"Done?","seconds":0.0}');
INSERT INTO "events" VALUES(1,17,'edit',1.79890232533656406399e+09,'{"kind":"edit","documents":{"Note":"Two"}}');
CREATE TABLE files (digest TEXT PRIMARY KEY, content TEXT NOT NULL);
INSERT INTO "files" VALUES('1e7438e59ec876052915fbcf','{"parts": [["", "Bo"]], "rows": null, "image": null, "note": ""}');
INSERT INTO "files" VALUES('3a88cb4e0785262f1a3d84b2','{"parts": [["", "navn | svar\nÅse | ja"]], "rows": [{"navn": "Åse", "svar": "ja"}], "image": null, "note": ""}');
CREATE TABLE replies (key TEXT PRIMARY KEY, data TEXT NOT NULL);
CREATE TABLE runs (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, started REAL NOT NULL);
INSERT INTO "runs" VALUES(1,'0bf972d72f22',1.79890232516221332554e+09);
CREATE TABLE workflows (digest TEXT PRIMARY KEY, text TEXT NOT NULL);
INSERT INTO "workflows" VALUES('b18c3440d3a7542122a71a25','# Format 1, with every kind of node. Never edit this file: it stands for what users have saved.
format: 1
name: Format 1
language: da
tools: [recording]
allow_user_files: true
nodes:
  start: {type: start, next: form}
  form: {type: form, prompt: Hand in., fields: {work: files, bonus: {type: number, required: false}}, next: read}
  read:
    type: evaluate
    prompt: Read.
    input: "{{ message }}"
    history: 1
    fields:
      mål: {type: list, length: 1, fields: {niveau: {type: enum, values: "a, b"}}}
    compute: {count: size(state.work)}
    max_iterations: 3
    on_limit: end
    next: route
  route: {type: condition, branches: [{if: state.count > 0, next: each}], else: end}
  each:
    type: subagent
    items: state.work
    prompt: Mark.
    fields: {mark: number}
    compute_each: {twice: output.mark * 2}
    save_as: results
    without: [recording]
    next: join
  join: {type: pass, record: {Marks: "{{ state.results }}"}, next: talk}
  talk: {type: llm, prompt: Talk., show: folded, hide_from: "Answer:", save_as: said, next: agree}
  agree: {type: approval, question: Done?, on_yes: end, on_no: talk}
  end: {type: end, message: Bye}
  note: {type: note, text: A note}
layout:
  start: [0, 0]
');
CREATE INDEX file_events ON events (run, seq) WHERE kind IN ('user', 'answers');
CREATE INDEX workflow_events ON events (run, seq) WHERE kind = 'workflow'
    ;
COMMIT;
PRAGMA application_id=1279675479;
PRAGMA user_version=1;
