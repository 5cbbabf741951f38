"""Imported once by a fork server, so that each server process that it forks starts with warm caches."""

import lessonflow as lf
from lessonflow.serving.web.assets import get_assets
from support.disclosures import LESSON

get_assets()
lf.Workflow(LESSON).check()
