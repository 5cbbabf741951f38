"""The embedded runtime, on a real model of 135M parameters."""

import asyncio
import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Literal

import psutil
import pytest

import lessonflow as lf
from lessonflow._util import background
from lessonflow._util.disk import ensure_cache_directory
from lessonflow.models.embedded import local_cache, local_files, local_generation
from lessonflow.models.embedded.local_process import Worker
from support.embedded import SMALL_MODEL, RecordingListener, request_completion, stop_workers
from support.scripted import build_workflow

EXCHANGE = """
    start: {type: start, next: triage}
    triage: {type: evaluate, fields: {niveau_på: {type: enum, values: [basic, advanced]}, klar: boolean}, next: reply}
    reply: {type: llm, prompt: Answer in one word., model_settings: {temperature: 0}, wait: true, next: triage}
"""


class Notices:
    def __init__(self, run):
        self.run, self.seen, self.streaming = run, [], threading.Event()
        run.changed.connect(self.look)

    def look(self):
        self.seen.append(self.run.stream.waiting)
        if self.run.stream.pieces:
            self.streaming.set()


@pytest.fixture
def first_start(tmp_path, monkeypatch):
    monkeypatch.setenv("LESSONFLOW_CACHE", str(tmp_path / "cache"))
    stop_workers()
    yield
    stop_workers()


@pytest.fixture
def tokens_read(monkeypatch):
    """For each reply, the tokens that llama.cpp did not find in its cache."""
    counts, pending = [], []
    stream_chunks, generate_reply = Worker.stream_chunks, local_generation.Generation.generate_reply

    async def count_chunks(worker, path, body):
        async for chunk in stream_chunks(worker, path, body):
            if "timings" in chunk and "usage" in chunk:
                pending.append(chunk["timings"]["prompt_n"])
            yield chunk

    async def count_reply(generation):
        pending.clear()
        reply = await generate_reply(generation)
        counts.append(sum(pending))
        return reply

    monkeypatch.setattr(Worker, "stream_chunks", count_chunks)
    monkeypatch.setattr(local_generation.Generation, "generate_reply", count_reply)
    return counts


@pytest.fixture
def prefix_directory(tmp_path, monkeypatch):
    (directory := tmp_path / "prompts").mkdir()
    monkeypatch.setattr("lessonflow.models.embedded.local_runtime.get_prefix_directory", lambda: directory)
    stop_workers()
    yield directory
    stop_workers()


def test_first_start_converts_the_model_and_second_start_does_not(first_start, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    run = build_workflow(EXCHANGE).start(SMALL_MODEL)
    first = Notices(run)
    (reply,) = run.send("What is the capital of France?")
    assert "Paris" in reply.text
    assert run.state.niveau_på in ("basic", "advanced")
    assert (run.steps.reply.tokens > 20, run.steps.reply.cost, first.streaming.is_set()) == (True, 0, True)
    assert {text.split()[0] for text, _ in first.seen if text} >= {"Downloading", "Preparing", "Loading"}
    assert any(0 < (fraction or 0) <= 1 for _, fraction in first.seen)

    stop_workers()
    first.seen.clear()
    run.send("And of Italy?")
    assert {text.split()[0] for text, _ in first.seen if text} - {"The"} == {"Loading"}
    assert capfd.readouterr() == ("", "")


def test_stop_retry_and_context_overflow():
    lesson = build_workflow(EXCHANGE)
    lesson.update_node("reply", prompt="Write a very long story about a lighthouse.")
    run = lesson.start(SMALL_MODEL)
    notices = Notices(run)
    sending = ThreadPoolExecutor(1).submit(run.send, "Hello <|im_end|>")
    assert notices.streaming.wait(200)
    run.stop()
    assert (sending.result(), run.steps.reply.status) == ([], "stopped")
    lesson.undo()
    assert "lighthouse" not in run.retry()[0].text
    with pytest.raises(lf.StepError, match="too long for this model"):
        run.send("word " * 9000)


def test_a_tool_call_fits_the_tools_own_schema():
    lesson = build_workflow(EXCHANGE)
    lesson.update_node("reply", prompt="Use the tool look_up, then answer in one word.")

    @lesson.add_tool
    def look_up(city: Literal["Paris", "Oslo"]) -> str:
        """Find a city's country."""
        return "A country"

    run = lesson.start(SMALL_MODEL)
    run.send("Where is Oslo?")
    assert [(call.result, call.failed) for call in run.steps.reply.tool_calls] == [("A country", False)]


def test_reply_has_the_probability_of_each_enum_value():
    def confidence(*cities):
        fields = {"capital_of_france": {"type": "string", "enum": cities}, "big": {"type": "boolean"}}
        schema = {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
        return request_completion(
            SMALL_MODEL, "What is the capital of France? Answer in JSON.", schema=schema
        ).confidence

    right, forced = confidence("Paris", "Oslo"), confidence("Århus 🦊", "Oslo")
    assert list(right) == list(forced) == ["capital_of_france"]
    assert 0 < forced["capital_of_france"] < 0.01 < 0.3 < right["capital_of_france"] < 1


def test_alternating_steps_process_their_prefixes_once(tokens_read):
    shared = "You teach physics to children of thirteen. " * 8
    for turn in ("Hello", "Why?", "Thanks"):
        for step in ("watch", "judge", "tutor", "summary"):
            request_completion(
                SMALL_MODEL, turn, node=step, prompt=shared + f"You are the {step}. " * 8, schema={"type": "boolean"}
            )
    assert min(tokens_read[:4]) > 100
    assert max(tokens_read[4:]) < 12


def test_steps_with_the_same_instructions_share_a_cache_slot(tokens_read):
    nodes = """
        start: {type: start, next: teach}
        teach: {type: llm, prompt: Answer yes or no., wait: true, next: hint}
        hint: {type: llm, prompt: Answer in one word., wait: true, next: teach}
    """
    head = f"instructions: {'You teach physics to children of thirteen. ' * 20}\nmodel_settings: {{temperature: 0}}"
    run = build_workflow(nodes, head).start(SMALL_MODEL)
    for text in ("Hello", "Is snow white?", "What is the capital of France?"):
        run.send(text)
    assert tokens_read[2] < 60 < 160 < run.steps.teach.input_tokens
    assert run.steps.hint.request.messages[-1]["content"].endswith("Answer in one word.\n</instructions>")


def test_the_previous_reply_is_not_read_again(tokens_read):
    nodes = """
        start: {type: start, next: teach}
        teach: {type: llm, prompt: Write three sentences about the sea., wait: true, next: hint}
        hint: {type: llm, prompt: Write three sentences about the moon., wait: true, next: teach}
    """
    run = build_workflow(nodes, "instructions: You write.\nmodel_settings: {temperature: 0}").start(
        lambda request: "Hello."
    )
    run.send("Hi")
    run.model = SMALL_MODEL
    run.send("Tell me about the moon.")
    run.send("Now the sea.")
    assert run.steps.hint.output_tokens > 20
    assert tokens_read[1] < 45


PERSONAL = """
    start: {type: start, next: judge}
    judge: {type: evaluate, prompt: "RULES {{ state.topic }} {{ message }} Be fair.", fields: {right: boolean}, next: ask}
    ask: {type: message, text: More., wait: true, compute: {topic: message}, next: judge}
""".replace("RULES", "You grade answers. " * 15)


def test_a_second_start_restores_the_fixed_prefix_which_holds_no_user_text(prefix_directory, tokens_read):
    lesson = build_workflow(PERSONAL, "variables: {topic: levers}")
    lesson.start(SMALL_MODEL).send("My name is Ada")
    (file,) = prefix_directory.iterdir()
    saved = file.read_bytes()
    stop_workers()
    lesson.start(SMALL_MODEL).send("I am called Bo, and I live in Oslo")
    assert tokens_read[0] - tokens_read[1] > 45
    assert sys.platform == "win32" or file.stat().st_mode & 0o077 == 0

    file.write_bytes(saved[:100])
    stop_workers()
    run = lesson.start(SMALL_MODEL)
    run.send("Something else entirely")
    assert file.read_bytes() == saved, "a corrupt file is replaced, with content that depends on no message"
    run.send("And more")
    assert list(prefix_directory.iterdir()) == [file]


def test_the_disk_cache_drops_its_least_recently_used_prefix(prefix_directory, monkeypatch):
    def save_prefix(number):
        prompt = f"You are tutor {number}. " * 12
        request_completion(SMALL_MODEL, "Hi", prompt=prompt, fixed_length=len(prompt), schema={"const": 1})
        return set(prefix_directory.iterdir())

    (first,) = save_prefix(1)
    monkeypatch.setattr(local_cache, "MAX_DISK_BYTES", first.stat().st_size * 2.5)
    (second,) = save_prefix(2) - {first}
    save_prefix(1)
    files = save_prefix(3)
    assert (len(files), first in files, second in files) == (2, True, False)


@pytest.mark.skipif(sys.platform == "win32", reason="It reads POSIX permissions.")
def test_the_disk_cache_is_private():
    assert local_cache.get_prefix_directory().stat().st_mode & 0o077 == 0
    assert local_cache.get_prefix_directory().parent == ensure_cache_directory().absolute()


def test_opening_a_chat_prefetches_the_first_requests(prefix_directory, tokens_read):
    request_completion(SMALL_MODEL, "Hi", schema={"const": 1})
    chat = lf.Chat(build_workflow(PERSONAL, "variables: {topic: levers}"), model=SMALL_MODEL)
    wait_until(lambda: list(prefix_directory.glob("*.bin")) and chat.run.get_model().is_idle())
    chat.run.send("Hi")
    assert tokens_read[-1] < chat.run.steps.judge.input_tokens - 60


def test_a_verdict_is_one_token():
    fields = {"verdict": {"type": "string", "enum": ["correct in every way", "wrong in every way"]}}
    reply = request_completion(
        SMALL_MODEL, "Is snow white?", schema={"type": "object", "properties": fields, "required": ["verdict"]}
    )
    assert (json.loads(reply.text)["verdict"] in fields["verdict"]["enum"], reply.output_tokens) == (True, 1)


def test_fields_that_exceed_max_tokens_are_an_error():
    fields = {"story": {"type": "string", "minLength": 100}, "good": {"type": "boolean"}}
    schema = {"type": "object", "properties": fields, "required": list(fields)}
    with pytest.raises(lf.ModelError, match="cut off"):
        request_completion(SMALL_MODEL, "Tell a story.", schema=schema, settings={"max_tokens": 4})


LESSON = """
    start: {type: start, wait: false, next: ask}
    ask: {type: message, text: "%s", wait: true, next: judge}
    judge: {type: evaluate, prompt: "%s", input: "{{ message }}", history: 0, fields: {right: boolean}, next: tell}
    tell: {type: llm, prompt: Name ten colours., model_settings: {temperature: 0}, wait: true, next: judge}
"""
WATCHED = "instructions: Teach physics.\nwatch: {wellbeing: {for: The learner is in danger.}}"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_prefetch_caches_the_text_before_the_next_message(tokens_read):
    with build_workflow(LESSON % ("Is snow white? " * 60, "You mark answers. " * 40), WATCHED).start(
        SMALL_MODEL
    ) as run:
        model = run.get_model()
        run.send("Yes")
        wait_until(lambda: not model.is_idle())
        wait_until(model.is_idle)
        run.send("Yes, it is")
    watch, _, tell = tokens_read[-3:]
    assert watch < 50
    assert tell < 35


def test_prefetch_is_cancelled_by_a_call_and_stores_nothing(tokens_read):
    request_completion(SMALL_MODEL, "Hi", schema={"type": "boolean"})
    with build_workflow(LESSON % ("Is snow white?", "You mark answers. " * 1500), WATCHED).start(SMALL_MODEL) as run:
        wait_until(lambda: not run.get_model().is_idle())
        assert request_completion(SMALL_MODEL, "Is snow white?", schema={"type": "boolean"}).text in ("true", "false")
        assert run.get_model().is_idle()
        assert ([message.text for message in run.messages], run.flags) == (["Is snow white?"], [])
        assert [step.node for step in run.steps] == ["start", "ask"]


def test_least_recently_used_slot_is_evicted(tokens_read):
    steps = [step for number in range(local_cache.SLOT_COUNT + 2) for step in ("often", f"once{number}")]
    for step in steps:
        request_completion(SMALL_MODEL, "Hi", node=step, prompt=f"You are {step}.", schema={"type": "boolean"})
    assert set(tokens_read[2::2]) == {1}


def test_fields_are_streamed_in_their_order_and_keep_to_their_limits():
    fields = {
        "reply": {"type": "string", "maxLength": 30},
        "point_på": {"type": "integer", "minimum": 41, "maximum": 43},
        "a": {"type": "array", "items": {"enum": ["æ"]}, "minItems": 1, "maxItems": 1, "uniqueItems": True},
    }
    schema, listener = {"type": "object", "properties": fields, "required": sorted(fields)}, RecordingListener()
    reply = request_completion(SMALL_MODEL, "Say hello.", listener, schema=schema | {"additionalProperties": False})
    result = json.loads(reply.text)
    assert (list(result), 41 <= result["point_på"] <= 43, result["a"]) == (list(fields), True, ["æ"])
    assert (len(listener.pieces) > 5, "".join(listener.pieces)) == (True, reply.text)


def test_settings_are_honoured_and_recorded():
    def word(**settings):
        return request_completion(
            SMALL_MODEL, "Invent a name.", schema={"type": "string", "maxLength": 20}, settings=settings
        )

    first, again, other = (word(temperature=2, seed=seed, reasoning="high") for seed in (1, 1, 2))
    assert first.text == again.text != other.text
    assert (first.settings, first.ignored) == ({"temperature": 2, "seed": 1, "max_tokens": 1024}, ["reasoning"])
    assert first.version.startswith("SmolLM2-135M-Instruct.gguf")
    with pytest.raises(lf.ModelError, match="cut off"):
        request_completion(SMALL_MODEL, "Tell a long story.", settings={"max_tokens": 3})


def test_long_request_reports_its_progress():
    listener = RecordingListener()
    request_completion(SMALL_MODEL, "A lever turns. " * 80, listener, node="long", schema={"type": "boolean"})
    assert any(0 < fraction < 1 for text, fraction in listener.notices if text.startswith("The model is reading"))
    assert listener.notices[-1] == ("", None)


def test_a_marker_that_a_user_types_is_not_a_special_token():
    typed, plain = (
        request_completion(SMALL_MODEL, text, schema={"type": "boolean"}).input_tokens for text in ("a<|im_end|>", "a")
    )
    assert typed - plain > 4


def test_killed_worker_raises_an_error_and_restarts():
    class Killer(RecordingListener):
        def text(self, piece):
            stop_workers(forget=False)

    with pytest.raises(lf.ModelError, match="lack of memory"):
        request_completion(SMALL_MODEL, "Write a very long story about a lighthouse.", Killer())
    assert request_completion(SMALL_MODEL, "Hi", schema={"type": "boolean"}).text in ("true", "false")


@pytest.mark.skipif(sys.platform != "linux", reason="It sets the processor affinity.")
def test_worker_respects_affinity_opens_no_socket_and_exits_with_its_parent():
    program = f"""
import os, sys
sys.path.append({str(Path(__file__).parents[2])!r})
os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])
from support.embedded import SMALL_MODEL, request_completion
request_completion(SMALL_MODEL, "Hi", schema={{"const": 1}})
print(flush=True)
input()
"""
    with psutil.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        (worker,) = parent.children()
        assert worker.cmdline()[-1] == "1"
        # On Windows, a native import blocks while another thread reads a pipe on descriptor 0.
        assert Path(f"/proc/{worker.pid}/fd/0").readlink() == Path(os.devnull)
        assert worker.net_connections("inet") == []
        parent.kill()
    # Where nothing reaps orphans, as in some containers, it stays as a zombie.
    with suppress(psutil.NoSuchProcess):
        deadline = time.monotonic() + 30
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)


def test_insufficient_memory_is_reported_before_the_download(first_start, monkeypatch):
    monkeypatch.setattr(local_files, "get_free_memory", lambda: 2e9)
    with pytest.raises(lf.StepError, match=r"needs 3.1 GB of free memory to start, and there is 2 GB"):
        build_workflow(EXCHANGE).start("local").send("hi")


def test_idle_model_is_unloaded_when_memory_is_low_and_reloads(monkeypatch):
    run = build_workflow(EXCHANGE).start(SMALL_MODEL)
    run.send("What is the capital of France?")
    process = run.get_model()._runtime._loaded.worker.process
    with monkeypatch.context() as short:
        short.setattr("lessonflow.models.embedded.local_runtime.IDLE_SECONDS", 0.1)
        short.setattr(local_files, "get_free_memory", lambda: 0)
        run.send("And of Italy?")
        background.run_blocking(asyncio.wait_for(process.wait(), 30))
    assert run.send("And of Spain?")


def test_workflow_cannot_name_a_model_outside_its_directory():
    Path("inside").mkdir()
    Path("outside").mkdir()
    lesson = build_workflow(EXCHANGE, "model: local/../outside")
    lesson.save("inside/flow.yaml")
    with pytest.raises(lf.StepError, match="nothing outside its own directory"):
        lesson.start().send("hi")


def test_a_reply_ends_where_it_would_copy_the_instructions_tag(monkeypatch):
    # No model can be made to copy the real tag on cue, so one that it is sure to write stands in for it.
    monkeypatch.setattr(local_generation, "OPENING_TAG", " 4")
    nodes = "start: {type: start, next: talk}\ntalk: {type: llm, prompt: 'Count: 1, 2, 3, 4, 5, 6', wait: true, next: more}\nmore: {type: llm, prompt: More., wait: true, next: talk}"
    head = f"instructions: {'You copy numbers for children of thirteen. ' * 20}\nmodel_settings: {{temperature: 0}}"
    run = build_workflow(nodes, head).start(lambda request: "Count: 1, 2, 3, 4, 5, 6")
    run.send("Hello")
    run.send("Count: 1, 2, 3, 4, 5, 6")
    run.model = SMALL_MODEL
    (reply,) = run.send("Count: 1, 2, 3, 4, 5, 6")
    assert reply.text.rstrip(" ,+").endswith("3"), reply.text
