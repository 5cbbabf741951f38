import asyncio
import re

from lessonflow.research.progress_bar import run_with_progress


def test_the_bar_updates_only_when_a_job_completes_and_shows_the_true_rate(capsys):
    completed_jobs = []

    async def run_jobs():
        for job in range(2):
            await asyncio.sleep(1.6)
            completed_jobs.append(job)

    run_with_progress(run_jobs(), completed_jobs.__len__, 2, "trials")
    stderr = capsys.readouterr().err
    assert stderr.count("0/2") == 1
    assert re.search(r"1/2 \[.*?, +[\d.]+(s/it|it/s)", stderr)[1] == "s/it"
