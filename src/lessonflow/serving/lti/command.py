"""The `lessonflow lti` commands. Whoever can write to the store decides which platforms are registered."""

import click
from msgspec.structs import replace

from lessonflow.engine import Store
from lessonflow.serving.lti.platforms import INVITATION_DAYS, Platform, PlatformRecords, get_lti_url

_store_option = click.option("--store", help="The server's store. By default .lessonflow/runs.db.")
_frame_option = click.option(
    "--frame-origin", "frame_origins", multiple=True, help="Another address of the LMS, from which it frames the page."
)


def _open_records(store: str | None) -> PlatformRecords:
    return PlatformRecords(Store.open(store))


@click.group()
def lti() -> None:
    """Register an LMS with the server that `lessonflow serve --lti-url` starts."""


@lti.command("invite")
@click.argument("url")
@_store_option
def create_invitation(url: str, store: str | None) -> None:
    """Print a URL with which an administrator registers one LMS. URL is the server's --lti-url."""
    lti_url, opened_store = get_lti_url(url), Store.open(store)
    click.echo(f"{lti_url}register/{PlatformRecords(opened_store).create_invitation()}")
    click.echo(f"It works once, within {INVITATION_DAYS} days, on the server of {opened_store.path}.", err=True)


@lti.command("add")
@click.option("--issuer", required=True, help="Moodle calls it the platform ID.")
@click.option("--client-id", required=True)
@click.option("--deployment", "deployment_ids", required=True, multiple=True, help="A deployment id.")
@click.option("--authorization-url", required=True, help="Moodle calls it the authentication request URL.")
@click.option("--token-url", required=True, help="The URL that issues access tokens.")
@click.option("--key-set-url", required=True, help="The URL of the LMS's public keys.")
@_frame_option
@_store_option
def add_platform(
    deployment_ids: tuple[str, ...], frame_origins: tuple[str, ...], store: str | None, **settings: str
) -> None:
    """Register an LMS by hand, and print its id."""
    platform = Platform(deployment_ids=frozenset(deployment_ids), frame_origins=frozenset(frame_origins), **settings)
    _open_records(store).save_platform(platform)
    click.echo(platform.id)


@lti.command("allow")
@click.argument("platform_id")
@click.option("--deployment", "deployment_ids", multiple=True, help="A deployment id.")
@_frame_option
@_store_option
def extend_platform(
    platform_id: str, deployment_ids: tuple[str, ...], frame_origins: tuple[str, ...], store: str | None
) -> None:
    """Add a deployment or a frame origin to a registered LMS."""
    if not (deployment_ids or frame_origins):
        raise click.UsageError("Pass --deployment or --frame-origin.")
    records = _open_records(store)
    platform = records.get_platform(platform_id)
    records.save_platform(
        replace(
            platform,
            deployment_ids=platform.deployment_ids.union(deployment_ids),
            frame_origins=platform.frame_origins.union(frame_origins),
        )
    )


@lti.command("list")
@_store_option
def list_platforms(store: str | None) -> None:
    """List the registered platforms."""
    for platform in (platforms := _open_records(store).list_platforms()):
        click.echo(
            f"{platform.id}  {platform.issuer}  client id: {platform.client_id}  "
            f"deployments: {', '.join(sorted(platform.deployment_ids)) or 'none'}  "
            f"frame origins: {', '.join(platform.list_origins())}"
        )
    if not platforms:
        click.echo("No LMS is registered.", err=True)


@lti.command("remove")
@click.argument("platform_id")
@_store_option
@click.confirmation_option(prompt="Its courses can never be opened again, and their queued grades are lost. Remove it?")
def remove_platform(platform_id: str, store: str | None) -> None:
    """Remove a registration. Its classes stay in the teacher's view."""
    _open_records(store).delete_platform(platform_id)
