"""Share with a class: the learners' page, served from the notebook's kernel."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING

from lessonflow.chat.author_session import AuthorSession
from lessonflow.chat.protocol import action
from lessonflow.engine import Workflow
from lessonflow.errors import ModelError, RunError
from lessonflow.languages import Phrase, format_phrase, translate
from lessonflow.models import resolve_model
from lessonflow.models.config import consent
from lessonflow.models.config.catalogue import get_age_restriction
from lessonflow.serving import publishing
from lessonflow.serving.alerts import URL_VARIABLE, AlertSender
from lessonflow.serving.records.classes import ClassRecords
from lessonflow.serving.served_assignment import ServedAssignment
from lessonflow.serving.served_class import ClassOptions, ServedClass
from lessonflow.serving.service import ClassService
from lessonflow.serving.views import ClassOption, ShareView, SharingOptions, SharingView
from lessonflow.workflow.coercion import convert_to_type
from lessonflow.workflow.types import Type

if TYPE_CHECKING:
    from lessonflow.serving.web.server import ClassServer

_ALL_ADDRESSES, _LOOPBACK_ADDRESS = "0.0.0.0", "127.0.0.1"


@dataclass
class _Share:
    server: "ClassServer"
    assignment: ServedAssignment
    flow: Workflow
    qr: str
    has_changed_files: bool = False
    """Checked when the dialog opens, because it takes reading them."""

    @property
    def served_class(self) -> ServedClass:
        return self.server.service.classes[self.assignment.class_id]


_shares: list[_Share] = []
"""In this kernel, so that a cell that is run again finds the page that it started. They share their servers."""
_lock = asyncio.Lock()


def _get_alert_urls(text: str) -> list[str]:
    """Apprise itself splits a text that holds several URLs."""
    return [urls] if (urls := text.strip() or os.environ.get(URL_VARIABLE, "").strip()) else []


class Sharing:
    def __init__(self, session: AuthorSession, refresh: Callable[[], None]) -> None:
        self._session, self._refresh = session, refresh

    def _list_store_shares(self) -> list[_Share]:
        return [share for share in _shares if share.server.service.store.path == self._session.store.path]

    def _list_shares(self) -> list[_Share]:
        flow = self._session.flow
        shares = (s for s in self._list_store_shares() if s.assignment.class_id in s.server.service.classes)
        return [share for share in shares if share.flow is flow or (flow.path and share.flow.path == flow.path)]

    def _find_share(self, assignment_id: str) -> _Share | None:
        return next((share for share in self._list_shares() if share.assignment.id == assignment_id), None)

    def view(self) -> SharingView | None:
        if not (shares := self._list_shares()):
            return None
        flag_counts = {share.assignment.class_id: share.served_class.flag_monitor.flag_count for share in shares}
        return SharingView(list(map(self._build_share_view, shares)), sum(flag_counts.values()))

    def _build_share_view(self, share: _Share) -> ShareView:
        server, assignment, monitor = share.server, share.assignment, share.served_class.flag_monitor
        monitor.changed.connect(self._refresh)
        share.served_class.changed.connect(self._refresh)
        link, *other_links = server.list_links(assignment.id)
        return ShareView(
            *(assignment.id, assignment.class_record.name, assignment.record.name, link, share.qr, other_links),
            server.port if server.host == _ALL_ADDRESSES else None,
            share.has_changed_files or assignment.variants[0].bundle != self._session.flow.version.bundle,
            monitor.alert_sender is not None,
            translate(monitor.alert_error or "", self._session.language),
        )

    @action
    async def _start_sharing(
        self, on_network: bool, class_name: str, assignment_name: str, max_cost: str, alert_urls: str
    ) -> None:
        """A trial on this computer needs no class, and gets the workflow as it is."""
        import segno

        flow, model, store = self._session.flow, self._session.model, self._session.store
        try:
            limit = convert_to_type(Type("number", minimum=0), max_cost) if max_cost.strip() else inf
        except ValueError:
            raise RunError(Phrase("share.badLimit")) from None
        if on_network and not class_name.strip():
            raise RunError(Phrase("share.needsClass"))
        is_trial, host = not class_name.strip(), _ALL_ADDRESSES if on_network else _LOOPBACK_ADDRESS
        name = format_phrase(self._session.language, "share.trialClass") if is_trial else class_name
        options = ClassOptions(model, limit, alert_urls=_get_alert_urls(alert_urls), logs_flags=False)

        def prepare_server() -> tuple["ClassServer", ServedAssignment]:
            from lessonflow.serving.web.server import ClassServer

            consent.require_consent(model, flow.version.definition.model)
            running_server = next((s.server for s in self._list_store_shares() if s.server.host == host), None)
            server = running_server or ClassServer(ClassService(store), host)
            title = assignment_name.strip() or None
            return server, server.service.add_workflows([flow], name, title, options, publish=is_trial)

        async with _lock:
            server, assignment = await asyncio.to_thread(prepare_server)
            try:
                for used_model in assignment.list_used_models().values():
                    await used_model.warm()
                if not server.origins:
                    await server.start()
            except Exception:
                if not any(s.server is server and s.assignment.class_id == assignment.class_id for s in _shares):
                    server.service.close_class(assignment.class_id)
                raise
            qr = segno.make_qr(server.list_links(assignment.id)[0]).svg_data_uri(light="#fff", omitsize=True)
            _shares[:] = [share for share in _shares if share.assignment is not assignment]
            _shares.append(share := _Share(server, assignment, flow, qr))
            await asyncio.to_thread(self._check_files, share)

    def _check_files(self, share: _Share) -> None:
        records, flow = share.server.service.records, self._session.flow
        is_same_text = share.assignment.variants[0].bundle == flow.version.bundle
        has_changes = is_same_text and publishing.has_unpublished_changes(records, share.assignment.record, flow)
        share.has_changed_files = has_changes

    @action
    async def _get_sharing_options(self) -> SharingOptions:
        def build_options() -> SharingOptions:
            for share in self._list_shares():
                self._check_files(share)
            records = ClassRecords(self._session.store)
            assignments = publishing.find_assignments(records, self._session.flow)
            names = {assignment.class_id: assignment.name for assignment in reversed(assignments)}
            classes = [
                ClassOption(record.name, record.max_cost, names.get(record.id, ""))
                for record in records.list_classes()
                if not record.is_external
            ]
            return SharingOptions(classes, self._get_age_restriction())

        return await asyncio.to_thread(build_options)

    def _get_age_restriction(self) -> str:
        definition = self._session.flow.version.definition
        with suppress(ModelError):  # Sharing reports it.
            model = resolve_model(self._session.model, definition.model, self._session.flow.directory)
            return translate(get_age_restriction(model.name) or "", definition.language)
        return ""

    @action
    async def _test_alert(self, assignment_id: str, class_name: str, alert_urls: str) -> None:
        """Send a test to a shared class's addresses or, before sharing, to `alert_urls`."""
        if share := self._find_share(assignment_id):
            sender = share.served_class.flag_monitor.alert_sender
        elif urls := _get_alert_urls(alert_urls):
            name = class_name or self._session.flow.name
            sender = await asyncio.to_thread(AlertSender, urls, name, lambda: self._session.language)
        else:
            sender = None
        if sender is None:
            raise RunError(Phrase("alert.noUrl"))
        await sender.send_test()

    @action
    async def _stop_sharing(self, assignment_id: str) -> None:
        """Stop serving the assignment's class, and the server if that was its last."""
        async with _lock:
            if share := self._find_share(assignment_id):
                server, class_id = share.server, share.assignment.class_id
                _shares[:] = [s for s in _shares if not (s.server is server and s.assignment.class_id == class_id)]
                server.service.close_class(class_id)
                if not server.service.classes:
                    await server.stop()

    @action
    async def _publish_edits(self, assignment_id: str) -> None:
        if share := self._find_share(assignment_id):
            records = ClassRecords(self._session.store)
            await asyncio.to_thread(publishing.publish, records, share.assignment.record, self._session.flow)
            share.has_changed_files = False
