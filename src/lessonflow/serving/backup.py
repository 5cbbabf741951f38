"""The `lessonflow backup` command."""

from pathlib import Path

import click

from lessonflow.engine import Store


@click.command()
@click.argument("copy", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--store", help="The store to copy. By default .lessonflow/runs.db.")
@click.option("--overwrite", is_flag=True, help="Replace COPY if it exists.")
def backup(copy: Path, store: str | None, overwrite: bool) -> None:
    """Copy the store, with its classes, runs and flags, to the file COPY. This is safe while a class is served."""
    if (source := Store.open_if_exists(store)) is None:
        raise click.ClickException(f"There is no store at {store or '.lessonflow/runs.db'}.")
    if copy.resolve() == source.path or copy.with_name(f"{copy.name}-wal").exists():
        raise click.ClickException(f"{copy} is a store that is in use. Choose another file name.")
    if copy.exists() and not overwrite:
        raise click.ClickException(f"{copy} exists. Choose another file name, or pass --overwrite.")
    source.write_backup(copy)
    click.echo(f"Wrote {copy}. It holds learners' names and words, and only you can read it.")
