"""The protocol: which message leads to what."""

import asyncio
import gc
import logging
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
from agentme_tools.editor.positions import Positions
from agentme_tools.editor.publishing import Publisher
from agentme_tools.editor.workspace import Workspace
from agentme_tools.errors import AgentmeError
from agentme_tools.files.discovery import is_never_entered
from agentme_tools.files.text import Place, SourceFile

_POLL_SECONDS = 1.0

log = logging.getLogger(__name__)


def serve() -> None:
    """Talk to one client over stdin and stdout, until it leaves."""
    gc.disable()
    Session().server.start_io()


class _Protocol(LanguageServerProtocol):
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        """Left to `Session`: pygls also breaks lines at form feeds and U+2028, and then spoils the positions."""


class Session:
    def __init__(self) -> None:
        self.server = server = LanguageServer("agentme", __version__, protocol_cls=_Protocol)
        self._uris: dict[Path, str] = {}
        self._workspace = Workspace()
        self._positions = Positions(lambda text: server.workspace.position_codec.client_num_units(text), self._uri_of)
        self._publisher = Publisher(server, self._workspace, self._positions)
        self._navigation = Navigation(self._workspace, self._positions)
        self._actions = Actions(self._workspace, self._positions, self._tell)
        actions = types.CodeActionOptions([types.CodeActionKind.QuickFix, FIX_ALL], resolve_provider=True)
        self._on(types.INITIALIZED, self._initialized)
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
        offered = self.server.client_capabilities.workspace
        if offered and offered.did_change_watched_files and offered.did_change_watched_files.dynamic_registration:
            everything = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*")])
            watching = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, everything)
            self.server.client_register_capability(types.RegistrationParams([watching]))
        else:
            self._poll()

    def _poll(self) -> None:
        asyncio.get_running_loop().call_later(_POLL_SECONDS, self._poll)
        self._reread([path for project in self._workspace.projects.values() for path in project.changed_on_disk()])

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
        node = next((found for found in self._navigation.at(cursor) if found.symbol.kind == "node"), None)
        return node and types.PrepareRenamePlaceholder(self._positions.range(node.place), node.symbol.name)

    def _rename(self, cursor: Place, params: types.RenameParams) -> types.WorkspaceEdit | None:
        nodes = [found for found in self._navigation.at(cursor) if found.symbol.kind == "node"]
        return self._actions.rename(nodes, params.new_name) if nodes else None

    def _place(self, uri: str, span: types.Range) -> Place | None:
        if (path := self._path(uri)) is None or not (path in self._workspace.documents or path.is_file()):
            return None
        file = self._workspace.file(path)
        return Place(file, self._positions.offset(file, span.start), self._positions.offset(file, span.end))

    def _path(self, uri: str) -> Path | None:
        """None for a buffer that is no file."""
        name = to_fs_path(uri) if uri.startswith("file:") else None
        return Path(name) if name else None

    def _uri_of(self, path: Path) -> str:
        """As the client spells it, where it has."""
        return self._uris.get(path) or path.as_uri()

    def _tell(self, text: str) -> None:
        self.server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, text))


def _is_noise(relative: Path) -> bool:
    """Such as git's own files, or a package being installed."""
    return any(is_never_entered(folder) and folder != ".xdrs" for folder in relative.parts[:-1])
