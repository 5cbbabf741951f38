"""The `lessonflow serve` command."""

import gc
import signal
import time
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from lessonflow._util import background
from lessonflow.engine import Workflow, load
from lessonflow.errors import ModelError
from lessonflow.languages import format_phrase
from lessonflow.models.config.catalogue import get_age_restriction
from lessonflow.serving.alerts import URL_VARIABLE
from lessonflow.serving.limits import DEFAULT_MAX_CALLS

if TYPE_CHECKING:
    from lessonflow.serving.service import ClassService
    from lessonflow.serving.web.server import ClassServer

_FILE = click.Path(exists=True, dir_okay=False)


@click.command()
@click.argument("files", nargs=-1)
@click.option("--class", "class_names", multiple=True, metavar="NAME", help="A class to serve. It can be repeated.")
@click.option("--assignment", metavar="NAME", help="The assignment's name. A new name makes a new assignment.")
@click.option("--publish", is_flag=True, help="Give the class FILES as they are now, not as they were last published.")
@click.option("--participant-id", metavar="PARAMETER", help="For a study: the link's parameter that has the id.")
@click.option("--model", help="A model's name. By default the workflow's, then LESSONFLOW_MODEL, then local.")
@click.option("--store", help="Where to keep the class's runs. By default .lessonflow/runs.db.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on. 0.0.0.0 for all.")
@click.option("--port", default=8866, show_default=True, help="If it is taken, the next free one.")
@click.option("--token", envvar="LESSONFLOW_TOKEN", help="Part of the link. One is made unless the host is loopback.")
@click.option("--base-url", default="/", help="The path under which a proxy in front shows the page.")
@click.option("--lti-url", metavar="URL", help="The server's public URL. With it, a registered LMS can open workflows.")
@click.option("--certificate", type=_FILE, help="A PEM file, to serve HTTPS.")
@click.option("--key", type=_FILE, help="The certificate's private key, if it is a file of its own.")
@click.option(
    "--max-cost", type=click.FloatRange(0), help="The most that each class may spend, in US dollars. inf removes it."
)
@click.option(
    "--max-calls", type=click.IntRange(1), default=DEFAULT_MAX_CALLS, show_default=True, help="To the model at once."
)
@click.option("--allow-delete", is_flag=True, help="A chat that a learner deletes is gone for you too.")
@click.option(
    "--notify", multiple=True, envvar=URL_VARIABLE, help="An Apprise URL, such as mailtos://..., to alert of flags."
)
@click.option("--test-notify", is_flag=True, help="Send a test alert first, and exit if it is not delivered.")
def serve(
    files: tuple[str, ...],
    class_names: tuple[str, ...],
    assignment: str | None,
    publish: bool,
    participant_id: str | None,
    model: str | None,
    store: str | None,
    host: str,
    port: int,
    token: str | None,
    base_url: str,
    lti_url: str | None,
    certificate: str | None,
    key: str | None,
    max_cost: float | None,
    max_calls: int,
    allow_delete: bool,
    notify: tuple[str, ...],
    test_notify: bool,
) -> None:
    """Give a class a workflow file or preset as a web page, and serve the class's assignments. Ctrl+C stops it.

    With several files, each learner gets one of them, at random. With none, it serves what is published.
    """
    from lessonflow.serving.served_class import ClassOptions
    from lessonflow.serving.service import ClassService
    from lessonflow.serving.web.server import ClassServer, load_or_create_token

    if key and not certificate:
        raise click.UsageError("--key needs --certificate.")
    if test_notify and not notify:
        raise click.UsageError("--test-notify needs --notify.")
    if (assignment or publish) and not files:
        raise click.UsageError("--assignment and --publish need a workflow file.")
    if lti_url and not (files or class_names):
        raise click.UsageError("--lti-url needs a workflow file or --class, to say what teachers can choose from.")
    if lti_url:  # A proxy makes a server on loopback public.
        token = token or load_or_create_token()
    flows = list(map(load, files))
    service, options = ClassService(store, max_calls=max_calls), ClassOptions(model, max_cost, allow_delete, notify)
    for class_name in class_names or [None] if flows else ():
        service.add_workflows(flows, class_name, assignment, options, publish=publish)
    if not flows:
        service.add_classes(class_names, options)
    if not service.classes:
        raise click.UsageError("There is no class yet. Name a workflow: lessonflow serve lesson.yaml --class 7b")
    for served_class in service.classes.values():
        if participant_id is not None:
            service.records.set_participant_parameter(served_class.id, participant_id)
            served_class.budget.refresh_record()
        if test_notify and (alert_sender := served_class.flag_monitor.alert_sender):
            background.run_blocking(alert_sender.send_test())
            click.echo("The test alert was delivered.", err=True)
    server = ClassServer(service, host, port, token=token, base_url=base_url, certificate=certificate, key=key)
    if lti_url:
        service.add_external_classes(options)
        _add_lti_routes(server, lti_url)
    _describe_assignments(service, flows)
    try:
        background.run_blocking(service.warm())
    except ModelError as error:
        click.echo(f"Warning: {error}", err=True)
    gc.freeze()  # Looking through all that has been imported would halt every reply each time.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    background.run_blocking(server.start())
    with suppress(KeyboardInterrupt):
        _print_links(server)
        while True:
            time.sleep(3600)
    background.run_blocking(server.stop())


def _add_lti_routes(server: ClassServer, public_url: str) -> None:
    from lessonflow.serving.lti.site import LtiSite

    (lti_site := LtiSite(server, public_url)).add_routes()
    names = ", ".join(template.name for template in lti_site.list_templates())
    click.echo(f"Teachers in a registered LMS can choose from: {names or 'nothing yet'}.", err=True)
    click.echo(f"To register an LMS, run: lessonflow lti invite {public_url}", err=True)


def _describe_assignments(service: ClassService, flows: list[Workflow]) -> None:
    from lessonflow.serving.publishing import has_unpublished_changes

    model_names = set()
    for assignment in service.named_assignments:
        models = assignment.list_used_models()
        model_names |= {model.name for model in models.values()}
        for name, flow in assignment.flows.items():
            model_text = f"on {models[name].name}" if name in models else "which needs no model"
            click.echo(f"{assignment.class_record.name}: {name}{name and ': '}{flow.name}, {model_text}.", err=True)
        if any(has_unpublished_changes(service.records, assignment.record, flow) for flow in flows):
            advice = "To replace that, add --publish. To keep both, add --assignment NAME."
            click.echo(f"The workflow differs from the published version, which the class gets. {advice}", err=True)
    for restriction in dict.fromkeys(filter(None, map(get_age_restriction, model_names))):
        click.echo(f"Warning: {restriction}", err=True)
    for served_class in service.classes.values():
        if (record := served_class.budget.record).max_cost is not None:
            click.echo(f"{record.name} has spent ${record.spent:.2f} of ${record.max_cost:.2f}.", err=True)
    click.echo(f"The runs are kept in {service.store.path}.", err=True)


def _print_links(server: ClassServer) -> None:
    """Each line of standard output ends with a link. Those of the named workflow are first."""
    service = server.service
    named_ids = {assignment.id for assignment in service.named_assignments}
    class_records = [
        served.budget.record for served in service.classes.values() if not served.budget.record.is_external
    ]
    pairs = [(record, other) for record in class_records for other in service.records.list_assignments(record.id)]
    for record, assignment in sorted(pairs, key=lambda pair: pair[1].id not in named_ids):
        link = server.list_links(assignment.id)[0]
        if parameter := record.participant_parameter:
            link += f"{'&' if '?' in link else '?'}{parameter}={{ID}}"
        click.echo(f"{record.name}, {assignment.name}: learners open {link}")
    if server.origins[1:]:
        click.echo(format_phrase("en", "share.otherAddresses") + " " + ", ".join(server.origins[1:]), err=True)
    if server.host in ("0.0.0.0", "::"):
        click.echo(format_phrase("en", "share.firewall", port=str(server.port)), err=True)
