"""Time one class's operations in a store of 300 runs and in one of 30,000.

PYTHONPATH=tests python tests/benchmarks/class_operations.py

A class has 30 learners and 10 assignments. Each run is a copy of a real one, with a quiz, an upload and model calls,
and one run in 30 has a flag. The two stores take turns, and each figure is the median of 5 rounds.
"""

import contextlib
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import lessonflow as lf
from lessonflow._util import background
from lessonflow._util.ids import generate_id
from lessonflow.engine import Store
from lessonflow.serving.publishing import create_assignment
from lessonflow.serving.records.classes import ClassRecords
from lessonflow.serving.records.learners import LearnerRecords
from lessonflow.serving.served_class import ClassOptions
from lessonflow.serving.service import ClassService
from lessonflow.serving.web.server import ClassServer
from support.lab import find_free_port
from support.served import TabClient, save_workflow

LEARNER_COUNT, ASSIGNMENT_COUNT, ROUND_COUNT = 30, 10, 5
WORKFLOW = """
allow_user_files: true
persist: [topic]
variables: {topic: levers}
nodes:
  start: {type: start, next: talk}
  talk: {type: llm, prompt: Talk., wait: true, next: sum}
  sum: {type: question, text: "2 + 2?", answer_type: number, answer: "4", hints: [Count.], next: end}
  end: {type: end, message: Bye}
"""


def answer_request(request):
    return {"wellbeing": "fine"} if request.schema else lf.Reply("A lever turns on a fulcrum. " * 10, cost=0.001)


def fill_store(path, flows, class_count):
    store = Store(path)
    with flows[0].start(answer_request, store) as run:
        run.send("My notes", "notes.txt")
        for text in ("I see", "5", "4"):
            run.send(text)
    with store.transaction():
        for class_number in range(class_count):
            class_id = ClassRecords(store).create_class(f"Class {class_number}").id
            learners = [LearnerRecords(store).create_learner(class_id, f"Learner {n}") for n in range(LEARNER_COUNT)]
            for flow in flows:
                assignment = create_assignment(store, class_id, [flow])
                for learner in learners:
                    store.copy_run(run.id, 1000, run_id := generate_id())
                    statement = "UPDATE runs SET learner = ?, assignment = ?, attempt = 1 WHERE id = ?"
                    store.execute_sql(statement, learner, assignment.id, run_id)
                store.execute_sql(
                    "INSERT INTO flags (run, name, message, time, message_id, seen) "
                    "SELECT key, 'wellbeing', 'A message', started, id, ? FROM runs WHERE id = ?",
                    *(flow is not flows[-1], run_id),
                )
    store.delete(run.id)
    return store


async def open_page(server):
    await server.start()
    tab = await TabClient(server.link).open()
    await tab.close()


def measure_round(path, flow, timings):
    @contextlib.contextmanager
    def measure(name):
        start_time = time.perf_counter()
        yield
        timings[name].append(time.perf_counter() - start_time)

    def poll_view(tab):
        return background.run_blocking(room._poll_class("", "", [], tab))

    with measure("Open the teacher's view"):
        room = lf.Classroom(flow, class_name="Class 0", store=path)
        assert len(poll_view("learners").class_view.rows) == LEARNER_COUNT
    with measure("Refresh it 10 times"):
        for _ in range(10):
            poll_view("learners")
    with measure("Open the gradebook"):
        assert len(poll_view("gradebook").gradebook[0].cells) == ASSIGNMENT_COUNT
    with measure("Start a server and open a learner's page"):
        service = ClassService(path)
        service.add_workflows([flow], "Class 0", None, ClassOptions(answer_request, logs_flags=False))
        background.run_blocking(open_page(server := ClassServer(service, port=find_free_port())))
    background.run_blocking(server.stop())
    with measure("Delete a learner"):
        room.delete("Learner 0")
    with measure("Delete the class"):
        room.delete_class("Class 0")


def main():
    Path("notes.txt").write_text("A lever lifts a load. " * 100)
    flows = [save_workflow(f"week{number}.yaml", WORKFLOW) for number in range(ASSIGNMENT_COUNT)]
    stores = {count: fill_store(Path(f"{count}.db").resolve(), flows, count) for count in (1, 100)}
    timings = {count: defaultdict(list) for count in stores}
    for round_number in range(ROUND_COUNT):
        for count, store in stores.items():
            store.write_backup(path := Path(f"{count}-{round_number}.db").resolve())
            measure_round(path, flows[0], timings[count])
            path.unlink()
            shutil.rmtree(f"{path}-locks")
    for name in timings[1]:
        small, large = (statistics.median(timings[count][name]) * 1000 for count in stores)
        print(f"{name}: {small:.0f} ms with 300 runs, {large:.0f} ms with 30,000 ({large / small:.2f} times)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        main()
