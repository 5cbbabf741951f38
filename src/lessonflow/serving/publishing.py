"""Give workflows to a class, and publish changes. A published version includes its parts, documents and images."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from lessonflow._util.disk import ensure_private_directory, write_atomically
from lessonflow.engine import (
    Store,
    StoreChoice,
    StoredRuns,
    Workflow,
    get_watches,
    iter_referenced_files,
    load,
    read_run,
)
from lessonflow.errors import FileError, NoSuchRunError, RunError, WorkflowError
from lessonflow.files.reading import wrap_file_errors
from lessonflow.languages import Phrase
from lessonflow.serving.records.classes import Assignment, ClassRecords, Variant, compute_content_digest

PRESENCE_TIMEOUT = timedelta(hours=1)
"""A step cannot be removed while a learner who was active this recently is at it."""
type Functions = Mapping[str, Callable[..., Any]]


class PublishedWorkflow(Workflow):
    """A published version, with the default watch. It reads a copy of its files, which edits do not affect."""

    def __init__(self, variant: Variant, file_directory: Path, functions: Functions) -> None:
        self._file_directory = file_directory
        super().__init__(variant.bundle)
        _set_source(self, variant.source)
        self._functions.update(functions)
        if (definition := self.version.definition).watch is None:
            watches = get_watches(definition).items()
            self.configure(watch={name: watch.model_dump(by_alias=True) for name, watch in watches})

    @property
    def directory(self) -> Path:
        return self._file_directory

    @property
    def server_directory(self) -> Path:
        return super().directory


def _set_source(flow: Workflow, source: str) -> None:
    flow.path, flow.preset = (Path(source), None) if Path(source).is_absolute() else (None, source or None)


def raise_if_unservable(flow: Workflow) -> None:
    flow.raise_if_invalid()
    if unapproved := next(iter(flow.untrusted), None):
        raise WorkflowError(
            f'The MCP server "{unapproved}" has not been approved, and learners cannot do that. '
            f'Approve it in the studio, or with flow.trust("{unapproved}").'
        )


def _get_variant_names(flows: Sequence[Workflow]) -> list[str]:
    """Return each file's stem, with its directory if stems collide. A single workflow has the empty name."""
    if len(flows) == 1:
        return [""]
    paths = [Path(flow.source) for flow in flows]
    for names in ([path.stem for path in paths], [f"{path.parent.name}/{path.name}" for path in paths]):
        if all(flow.source for flow in flows) and len(set(names)) == len(flows):
            return names
    raise WorkflowError("Each variant needs a separate workflow file.")


def _get_file_title(flows: Iterable[Workflow]) -> str:
    return " / ".join(dict.fromkeys(flow.path.stem if flow.path else flow.name for flow in flows))


def _freeze_workflows(flows: Mapping[str, Workflow]) -> tuple[list[Variant], dict[str, bytes]]:
    """Return the variants, and the content of their files by digest."""
    variants, contents = [], {}
    for name, flow in flows.items():
        files = {}
        for file_name, path in iter_referenced_files(flow.version, flow.directory):
            with wrap_file_errors(file_name):
                data = path.read_bytes()
            files[file_name] = digest = compute_content_digest(data)
            contents[digest] = data
        variants.append(Variant(name, flow.source, _get_file_digest(flow), files, flow.version.bundle))
    return variants, contents


def _extract_files(records: ClassRecords, files: Mapping[str, str]) -> Path:
    """Write the published `files` to a directory beside the store. It is a cache, named after its content."""
    store_path, name = records.store.path, compute_content_digest(json.dumps(files).encode())
    root = store_path.with_name(f"{store_path.name}-published") if store_path else ensure_private_directory("published")
    for file_name, digest in files.items():
        if not (path := root / name / file_name).exists():
            with wrap_file_errors(file_name):
                root.mkdir(mode=0o700, exist_ok=True)
                path.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(path, records.read_published_file(digest), private=True)
    return root / name


def open_variant(records: ClassRecords, variant: Variant, functions: Functions | None = None) -> PublishedWorkflow:
    directory = Path(variant.source).parent if variant.files is None else _extract_files(records, variant.files)
    return PublishedWorkflow(variant, directory.absolute(), functions or {})


def load_published_workflows(store: Store, assignment_id: str) -> dict[str, PublishedWorkflow]:
    records = ClassRecords(store)
    return {variant.name: open_variant(records, variant) for variant in records.list_variants(assignment_id)}


def freeze_migrated_files(records: ClassRecords, assignment: Assignment) -> None:
    """A migrated assignment has no copy of its files yet. Take it, without changing the published text."""
    for variant in records.list_variants(assignment.id):
        if variant.files is None:
            (frozen,), contents = _freeze_workflows({variant.name: open_variant(records, variant)})
            records.save_variants(assignment, [variant._replace(files=frozen.files)], contents)


def _get_file_digest(flow: Workflow) -> str:
    return compute_content_digest(flow.saved_text.encode())


def _is_same_source(assignment: Assignment, source: str, file_digest: str | None, flow: Workflow) -> bool:
    """Whether `source` is the flow's. A file that was moved without the store is recognised by its name and text."""
    if not (flow.path and Path(source).is_absolute()):
        return source == flow.source and (bool(source) or assignment.name == flow.name)
    if (path := Path(source)).name != flow.path.name:
        return False
    is_moved = file_digest in (None, _get_file_digest(flow)) and not path.exists()
    return is_moved or path.parent == flow.path.parent.resolve()


def _is_variant_of(assignment: Assignment, variant: Variant, flow: Workflow) -> bool:
    return _is_same_source(assignment, variant.source, variant.file_digest, flow)


def find_assignments(records: ClassRecords, flow: Workflow, class_id: str | None = None) -> list[Assignment]:
    """Return the assignments that have `flow` as a variant, the most recently served first."""
    matches = [
        (assignment, Path(source).exists())
        for assignment, source, file_digest in records.list_sources(class_id)
        if _is_same_source(assignment, source, file_digest, flow)
    ]
    has_exact_match = any(exists for _, exists in matches)
    return list(dict.fromkeys(assignment for assignment, exists in matches if exists or not has_exact_match))


def list_published_versions(store: StoreChoice, flow: Workflow) -> dict[str, str]:
    """Return the published bundle of `flow` by class name. This creates no store."""
    if (opened_store := Store.open_if_exists(store)) is None:
        return {}
    records, bundles = ClassRecords(opened_store), dict[str, str]()
    for assignment in find_assignments(records, flow):
        for variant in records.list_variants(assignment.id):
            if _is_variant_of(assignment, variant, flow):
                bundles.setdefault(records.get_class(assignment.class_id).name, variant.bundle)
    return bundles


def create_assignment(store: Store, class_id: str, flows: Sequence[Workflow], name: str | None = None) -> Assignment:
    """Add an assignment with `flows` as its published variants. A name that is taken gets a number."""
    records = ClassRecords(store)
    for flow in flows:
        raise_if_unservable(flow)
    variants, contents = _freeze_workflows(dict(zip(_get_variant_names(flows), flows, strict=True)))
    title = " / ".join(dict.fromkeys(flow.name for flow in flows))
    with store.transaction():
        name = name or (_get_file_title(flows) if records.find_assignment(class_id, title) else title)
        assignment = records.add_assignment(class_id, name)
        records.save_variants(assignment, variants, contents)
    return assignment


def ensure_assignment(
    store: Store, flows: Sequence[Workflow], class_name: str | None = None, name: str | None = None
) -> Assignment:
    """Return the class's assignment of `flows`, creating either if necessary. An existing one is not published.

    Without `class_name`, the class is the one that has these workflows, or a new one that is named after them.
    """
    records, variant_names = ClassRecords(store), _get_variant_names(flows)
    for flow in flows:
        flow.check()  # The first check may import libraries, which must not happen while the store is locked.
    with store.transaction():
        class_record = None if class_name is None else records.find_class(class_name)
        if class_name is not None and class_record is None:
            class_record = records.create_class(class_name)
        class_id = class_record and class_record.id
        match_lists = [find_assignments(records, flow, class_id) for flow in flows]
        matches = [
            assignment
            for assignment in match_lists[0]
            if all(assignment in others for others in match_lists)
            and len(records.list_variants(assignment.id)) == len(flows)
            and (class_id or not records.get_class(assignment.class_id).is_external)
        ]
        if class_id is None:
            class_ids = list(dict.fromkeys(assignment.class_id for assignment in matches))
            if class_ids[1:]:
                names = ", ".join(sorted(records.get_class(other).name for other in class_ids))
                raise RunError(Phrase("class.ambiguous", names=names))
            class_id = class_ids[0] if class_ids else records.create_class(_get_file_title(flows)).id
        assignment = records.find_assignment(class_id, name) if name else next(iter(matches), None)
        if assignment is None:
            assignment = create_assignment(store, class_id, flows, name)
        else:
            _update_sources(records, assignment, dict(zip(variant_names, flows, strict=True)))
        records.mark_served(assignment)
    return assignment


def _update_sources(records: ClassRecords, assignment: Assignment, flows: Mapping[str, Workflow]) -> None:
    """Follow files that have been moved or renamed."""
    variants = records.list_variants(assignment.id)
    for variant in variants:
        flow = flows.get(variant.name) or next(
            (other for other in flows.values() if _is_variant_of(assignment, variant, other)), None
        )
        if flow is None or len(flows) != len(variants):
            raise RunError(Phrase("class.otherVariants", name=assignment.name))
        if records.store.encode_source(flow.source) != records.store.encode_source(variant.source):
            records.save_variants(assignment, [variant._replace(source=flow.source)], {})


def _load_for_publication(variant: Variant) -> Workflow:
    """Load the variant's file. If that has not changed since, keep the published text, which may have later edits."""
    if not variant.source:
        raise WorkflowError(Phrase("class.noFile"))
    flow = load(variant.source)
    if _get_file_digest(flow) == variant.file_digest:
        flow.replace_text(Workflow(variant.bundle).text)
    return flow


def _select_flows(records: ClassRecords, assignment: Assignment, flow: Workflow | None) -> dict[str, Workflow]:
    variants = records.list_variants(assignment.id)
    if flow is None:
        return {variant.name: _load_for_publication(variant) for variant in variants}
    if variants[1:]:
        variants = [variant for variant in variants if _is_variant_of(assignment, variant, flow)]
    if not variants:
        raise WorkflowError(Phrase("class.notServed", name=flow.name))
    return {variants[0].name: flow}


def _differs(old: Variant, new: Variant) -> bool:
    return old.bundle != new.bundle or old.files not in (None, new.files)


def has_unpublished_changes(records: ClassRecords, assignment: Assignment, flow: Workflow | None = None) -> bool:
    """Whether `flow`, or else a saved file, differs from the published version, in its text or in its files."""
    try:
        variants, _ = _freeze_workflows(_select_flows(records, assignment, flow))
    except WorkflowError, FileError:
        return True
    published = {variant.name: variant for variant in records.list_variants(assignment.id)}
    return any(_differs(published[variant.name], variant) for variant in variants)


def publish(records: ClassRecords, assignment: Assignment, flow: Workflow | None = None) -> bool:
    """Publish `flow`, or else what has changed on disk. Returns False if the class has it already.

    If any variant is invalid, none is published.
    """
    flows = _select_flows(records, assignment, flow)
    published = {variant.name: variant for variant in records.list_variants(assignment.id)}
    for name, new_flow in flows.items():
        raise_if_unservable(new_flow)
        _raise_if_step_in_use(records.store, assignment, published[name], new_flow)
    variants, contents = _freeze_workflows(flows)
    # A workflow without a file replaces the text, and the assignment keeps its file.
    variants = [
        variant if variant.source else published[variant.name]._replace(files=variant.files, bundle=variant.bundle)
        for variant in variants
    ]
    records.save_variants(assignment, variants, contents)
    return any(_differs(published[variant.name], variant) for variant in variants)


def _raise_if_step_in_use(store: Store, assignment: Assignment, variant: Variant, flow: Workflow) -> None:
    old_definition = Workflow(variant.bundle).version.linked
    if not (removed_nodes := old_definition.nodes.keys() - flow.version.linked.nodes.keys()):
        return
    for run in StoredRuns(store, assignment=assignment.id):
        is_present = datetime.now().astimezone() - run.updated < PRESENCE_TIMEOUT
        if is_present and run.attempt and not run.hidden and run.status != "finished":
            with suppress(NoSuchRunError):
                if (run.variant or "") == variant.name and (node := read_run(store, run.id).node) in removed_nodes:
                    raise WorkflowError(Phrase("class.stepInUse", step=old_definition.get_label(str(node))))
