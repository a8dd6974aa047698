"""The protocol: which message leads to what."""

import asyncio
import gc
import logging
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol
from pygls.uris import to_fs_path

from agentme_tools import __version__
from agentme_tools.editor.actions import FIX_ALL, Actions
from agentme_tools.editor.navigation import Navigation
from agentme_tools.editor.positions import BOM, Positions
from agentme_tools.editor.publishing import Publisher
from agentme_tools.editor.workspace import Workspace
from agentme_tools.errors import AgentmeError
from agentme_tools.files.discovery import is_never_entered
from agentme_tools.files.text import Place, SourceFile

_POLL_SECONDS = 1.0
_POLL_SHARE = 0.02
"""The most of the time that looking at the disk may take: a large project is looked at less often."""

log = logging.getLogger(__name__)


def serve() -> int:
    """Talk to one client over stdin and stdout, until it leaves. Gives the exit status, which pygls drops."""
    gc.disable()
    session = Session()
    session.server.start_io()
    return session.exit_status


class _Protocol(LanguageServerProtocol):
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        """Left to `Session`: pygls also breaks lines at form feeds and U+2028, and then spoils the positions."""

    def structure_message(self, data: dict[str, Any]) -> Any:
        """pygls only logs a malformed request, and its client would wait for ever."""
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            if "id" in data and "method" in data:
                self._send_response(data["id"], None, error.to_response_error())
            raise


class Session:
    def __init__(self) -> None:
        self.server = server = LanguageServer("agentme", __version__, protocol_cls=_Protocol)
        self.exit_status, self._is_shut_down = 0, False
        self._uris: dict[Path, str] = {}
        self._workspace = Workspace()
        self._positions = Positions(self._units_in, self._uri_of, self._workspace.documents)
        self._publisher = Publisher(server, self._workspace, self._positions)
        self._navigation = Navigation(self._workspace, self._positions)
        self._actions = Actions(self._workspace, self._positions, self._tell)
        actions = types.CodeActionOptions([types.CodeActionKind.QuickFix, FIX_ALL], resolve_provider=True)
        self._on(types.INITIALIZED, self._initialized)
        self._on(types.SHUTDOWN, self._shut_down)
        self._on(types.EXIT, self._exit)
        self._on(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, lambda params: self._note_folders())
        self._on(types.TEXT_DOCUMENT_DID_OPEN, self._opened)
        self._on(types.TEXT_DOCUMENT_DID_CHANGE, self._changed)
        self._on(types.TEXT_DOCUMENT_DID_SAVE, lambda params: self._reread([self._path(params.text_document.uri)]))
        self._on(types.TEXT_DOCUMENT_DID_CLOSE, self._closed)
        self._on(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, self._changed_on_disk)
        self._on(types.WORKSPACE_DID_CHANGE_CONFIGURATION, lambda params: self._reread(list(self._workspace.projects)))
        self._on(types.TEXT_DOCUMENT_CODE_ACTION, self._code_actions, actions)
        self._on(types.CODE_ACTION_RESOLVE, self._actions.resolve)
        self._on_cursor(types.TEXT_DOCUMENT_DEFINITION, lambda cursor, _: self._navigation.definitions(cursor) or None)
        self._on_cursor(types.TEXT_DOCUMENT_REFERENCES, self._references)
        self._on_cursor(types.TEXT_DOCUMENT_HOVER, lambda cursor, _: self._navigation.hover(cursor))
        self._on_cursor(types.TEXT_DOCUMENT_COMPLETION, self._completions, types.CompletionOptions(['"', "'"]))
        self._on_cursor(types.TEXT_DOCUMENT_PREPARE_RENAME, self._renamable)
        self._on_cursor(types.TEXT_DOCUMENT_RENAME, self._rename)

    def _on(self, method: str, handle: Callable[[Any], object], options: object = None) -> None:
        """A refusal is the answer to its request. Any other fault is logged too, and the server goes on."""

        def guarded(params: Any) -> object:
            try:
                return handle(params)
            except AgentmeError as refusal:
                raise JsonRpcException(str(refusal), types.LSPErrorCodes.RequestFailed.value) from None
            except Exception as error:
                log.exception("%s failed", method)
                text = f"agentme: {method} failed: {error!r}"
                self.server.window_log_message(types.LogMessageParams(types.MessageType.Error, text))
                raise JsonRpcException(text, types.ErrorCodes.InternalError.value) from None

        self.server.feature(method, options)(guarded)

    def _on_cursor(self, method: str, handle: Callable[[Place, Any], object], options: object = None) -> None:
        def at_cursor(params: Any) -> object:
            cursor = self._place(params.text_document.uri, types.Range(params.position, params.position))
            return cursor and handle(cursor, params)

        self._on(method, at_cursor, options)

    def _initialized(self, params: types.InitializedParams) -> None:
        self._note_folders()
        self._poll()

    def _shut_down(self, params: None) -> None:
        self._is_shut_down = True

    def _exit(self, params: None) -> None:
        self.exit_status = 0 if self._is_shut_down else 1

    def _poll(self) -> None:
        """A client's watcher can't stand in for this: many have none, and none sees above the folder that is open."""
        started = time.thread_time()
        changed = [path for project in self._workspace.projects.values() for path in project.changed_on_disk()]
        pause = max(_POLL_SECONDS, (time.thread_time() - started) / _POLL_SHARE)
        asyncio.get_running_loop().call_later(pause, self._poll)
        self._reread(changed)

    def _note_folders(self) -> None:
        uris = [*self.server.workspace.folders, self.server.workspace.root_uri or ""]
        self._workspace.folders = list(filter(None, map(self._path, uris)))

    def _opened(self, params: types.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        if path := self._path(document.uri):
            self._uris[path] = document.uri
            self._workspace.project_of(path).reread([path])
            self._set_text(path, document.text, document.version)

    def _changed(self, params: types.DidChangeTextDocumentParams) -> None:
        if (path := self._path(params.text_document.uri)) and (file := self._workspace.documents.get(path)):
            for change in params.content_changes:
                start, end = 0, len(file.text)
                if isinstance(change, types.TextDocumentContentChangePartial):
                    start, end = (self._positions.offset(file, at) for at in (change.range.start, change.range.end))
                file = SourceFile(path, file.text[:start] + change.text + file.text[end:])
            self._set_text(path, file.text, params.text_document.version)

    def _closed(self, params: types.DidCloseTextDocumentParams) -> None:
        if (path := self._path(params.text_document.uri)) and path in self._workspace.documents:
            self._workspace.project_of(path).reread([path])
            self._publisher.versions.pop(path, None)
            self._publisher.soon(self._workspace.set_text(path, None), path)

    def _set_text(self, path: Path, text: str, version: int) -> None:
        self._publisher.versions[path] = version
        self._publisher.soon(self._workspace.set_text(path, text), path)

    def _changed_on_disk(self, params: types.DidChangeWatchedFilesParams) -> None:
        self._reread([self._path(change.uri) for change in params.changes])

    def _reread(self, paths: Sequence[Path | None]) -> None:
        for root, project in self._workspace.projects.items():
            inside = (path for path in paths if path and path.is_relative_to(root))
            if changed := [path for path in inside if not _is_noise(path.relative_to(root))]:
                project.reread(changed)
                self._publisher.soon(project)

    def _code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        if (span := self._place(params.text_document.uri, params.range)) is None:
            return []
        offered = self.server.client_capabilities.text_document
        support = offered and offered.code_action and offered.code_action.resolve_support
        wanted = [str(getattr(kind, "value", kind)) for kind in params.context.only or [types.CodeActionKind.QuickFix]]
        actions: list[types.CodeAction] = []
        if types.CodeActionKind.QuickFix.value in wanted:
            actions += self._actions.quick_fixes(span, can_wait=bool(support and "edit" in support.properties))
        if FIX_ALL.startswith(tuple(wanted)):
            actions += self._actions.fix_all(span.path)
        return actions

    def _references(self, cursor: Place, params: types.ReferenceParams) -> list[types.Location]:
        return self._navigation.references(cursor, with_declaration=params.context.include_declaration)

    def _completions(self, cursor: Place, params: types.CompletionParams) -> types.CompletionList:
        return types.CompletionList(False, self._navigation.completions(cursor) if cursor.path.suffix == ".py" else [])

    def _renamable(self, cursor: Place, params: types.PrepareRenameParams) -> types.PrepareRenamePlaceholder | None:
        node = next(iter(self._navigation.nodes_at(cursor)), None)
        return node and types.PrepareRenamePlaceholder(self._positions.range(node.place), node.symbol.name)

    def _rename(self, cursor: Place, params: types.RenameParams) -> types.WorkspaceEdit | None:
        nodes = self._navigation.nodes_at(cursor)
        return self._actions.rename(nodes, params.new_name) if nodes else None

    def _place(self, uri: str, span: types.Range) -> Place | None:
        if (path := self._path(uri)) is None or not (path in self._workspace.documents or path.is_file()):
            return None
        file = self._workspace.file(path)
        start, end = (self._positions.offset(file, position) for position in (span.start, span.end))
        if file.text.startswith(BOM):  # The linter's text has none.
            return Place(SourceFile(path, file.text[1:]), max(start - 1, 0), max(end - 1, 0))
        return Place(file, start, end)

    def _path(self, uri: str) -> Path | None:
        """None for a buffer that is no file."""
        name = to_fs_path(uri) if uri.startswith("file:") else None
        return Path(name) if name else None

    def _units_in(self, text: str) -> int:
        return int(self.server.workspace.position_codec.client_num_units(text))

    def _uri_of(self, path: Path) -> str:
        """As the client spells it, where it has."""
        return self._uris.get(path) or path.as_uri()

    def _tell(self, text: str) -> None:
        self.server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, text))


def _is_noise(relative: Path) -> bool:
    """Such as git's own files, or a package being installed."""
    return any(is_never_entered(folder) and folder != ".xdrs" for folder in relative.parts[:-1])
