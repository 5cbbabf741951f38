from lessonflow.models.embedded.local_progress import ProgressReporter, TokenRates
from support.embedded import RecordingListener


def report_progress(processed, time_ms):
    return {"prompt_progress": {"total": 420, "cache": 100, "processed": processed, "time_ms": time_ms}}


def test_the_time_left_comes_from_the_measured_rates_and_the_previous_reply():
    rates, listener = TokenRates(write=4, output_tokens={"judge": 41}), RecordingListener()
    reporter = ProgressReporter(rates, listener, "judge", is_streamed=False)
    for chunk in (report_progress(100, 0), report_progress(180, 10_000), report_progress(420, 40_000), {}):
        reporter.add_chunk(chunk)
    reporter.clear_notice()
    assert listener.notices == [
        ("The model is reading", 0),
        ("The model is reading, about 45 s left", 0.25),
        ("The model is writing, about 10 s left", None),
        ("", None),
    ]


def test_a_short_wait_has_no_notice():
    listener = RecordingListener()
    reporter = ProgressReporter(TokenRates(read=1000), listener, "talk", is_streamed=True)
    for chunk in ({"prompt_progress": {"total": 90, "cache": 0, "processed": 0, "time_ms": 0}}, {}):
        reporter.add_chunk(chunk)
    assert listener.notices == []
