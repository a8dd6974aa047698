"""An editor's side of the protocol, on pytest-lsp's client and a real `agentme server`."""

import asyncio
import json
import re
import sys
from contextlib import asynccontextmanager

from lsprotocol import types
from pygls.protocol import default_converter
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities
from pytest_lsp.client import DEFAULT_CLIENT_FEATURES, register_lsp_features

from tests.support.commands import agentme

SERVER = [sys.executable, "-m", "agentme_tools", "server"]
# Whether a partial result comes first depends on the machine's speed, so most tests ask for whole ones.
_WHOLE_RESULTS = """
from agentme_tools.editor import server, workspace
workspace._SECONDS_WORTH_A_PARTIAL_RESULT = float("inf")
raise SystemExit(server.serve())
"""
_PATIENCE_SECONDS = 120


@asynccontextmanager
async def editor_on(root, client="visual-studio-code", command=(sys.executable, "-c", _WHOLE_RESULTS)):
    """VS Code counts UTF-16 units; Neovim 0.11 prefers UTF-8."""
    connection = await ClientServerConfig(list(command), _client_that_notes_versions).start()
    capabilities = client_capabilities(client)
    started = await connection.initialize_session(types.InitializeParams(capabilities, root_uri=root.as_uri()))
    try:
        yield Editor(connection, root, started.capabilities.position_encoding)
    finally:
        await connection.shutdown_session()
        await connection.stop()


def _client_that_notes_versions():
    def published(params):
        client.diagnostics[params.uri], client.versions[params.uri] = params.diagnostics, params.version

    client = LanguageClient(converter_factory=default_converter)
    client.versions = {}
    register_lsp_features(client, DEFAULT_CLIENT_FEATURES | {types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: published})
    return client


class Editor:
    def __init__(self, client, root, encoding):
        self.client, self.root, self.texts, self._version = client, root, {}, 0
        self._codec = "utf-8" if encoding == "utf-8" else "utf-16-le"

    def uri(self, name):
        return (self.root / name).as_uri()

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def text(self, name):
        return self.texts[name] if name in self.texts else (self.root / name).read_bytes().decode()

    async def open(self, *names):
        for name in names:
            self.texts[name], self._version = self.text(name), self._version + 1
            item = types.TextDocumentItem(self.uri(name), "python", self._version, self.texts[name])
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
            await self._checked(name, self._version)

    async def replace(self, name, old, new):
        """Type over the first `old`, and wait for the diagnostics."""
        start = self.texts[name].index(old)
        span = types.Range(self.position(name, start), self.position(name, start + len(old)))
        self.texts[name], self._version = self.texts[name].replace(old, new, 1), self._version + 1
        document = types.VersionedTextDocumentIdentifier(self._version, self.uri(name))
        change = types.DidChangeTextDocumentParams(document, [types.TextDocumentContentChangePartial(span, new)])
        self.client.text_document_did_change(change)
        await self._checked(name, self._version)

    async def close(self, name):
        del self.texts[name]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(name)))
        await self._checked(name, None)

    def save_all(self):
        for name, text in self.texts.items():
            (self.root / name).write_bytes(text.encode())
            self.client.text_document_did_save(types.DidSaveTextDocumentParams(self.document(name)))

    def tell_of_change(self, *names):
        changes = [types.FileEvent(self.uri(name), types.FileChangeType.Changed) for name in names]
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams(changes))

    async def until(self, condition):
        async with asyncio.timeout(_PATIENCE_SECONDS):
            while not condition():
                await asyncio.sleep(0.002)

    async def _checked(self, name, version):
        """Only the version tells this check's diagnostics from those of one that an earlier message set off."""
        await self.until(lambda: self.client.versions.get(self.uri(name)) == version)
        # An answer comes only after the diagnostics of every other file.
        await self.client.text_document_hover_async(
            types.HoverParams(types.TextDocumentIdentifier("x:"), types.Position(0, 0))
        )

    def position(self, name, offset):
        *lines, last = re.split(r"\r\n|\n", self.text(name)[:offset])
        return types.Position(len(lines), len(last.encode(self._codec)) // (1 if self._codec == "utf-8" else 2))

    def at(self, name, marked):
        """The document and the position of the `|` in a piece of its text."""
        offset = self.text(name).index(marked.replace("|", "")) + marked.index("|")
        return {"text_document": self.document(name), "position": self.position(name, offset)}

    def offsets(self, uri, span):
        name = self.name_of(uri)
        starts = [0, *(match.end() for match in re.finditer("\n", self.text(name))), len(self.text(name))]
        size = 1 if self._codec == "utf-8" else 2
        rests = ((starts[at.line], self.text(name)[starts[at.line] :], at.character) for at in (span.start, span.end))
        return [
            start + len(rest.encode(self._codec)[: units * size].decode(self._codec)) for start, rest, units in rests
        ]

    def name_of(self, uri):
        return uri.removeprefix(self.root.as_uri() + "/")

    def shown(self, uri, span):
        """A place as its file's name, and its line with the place in guillemets."""
        text, (start, end) = self.text(self.name_of(uri)), self.offsets(uri, span)
        before, after = text[:start].rpartition("\n")[2], text[end:].partition("\n")[0]
        return f"{self.name_of(uri).rpartition('/')[2]}: {before.lstrip()}«{text[start:end]}»{after.rstrip()}"

    def marks(self, name):
        """Each diagnostic of a file as its rule and the text under it."""
        found = self.client.diagnostics.get(self.uri(name), ())
        return [(one.code, self.text(name)[slice(*self.offsets(self.uri(name), one.range))]) for one in found]

    def edited(self, edit):
        """The text of each file that a workspace edit changes."""
        texts = {}
        for uri, changes in edit.changes.items():
            text = self.text(self.name_of(uri))
            for change in reversed(changes):
                start, end = self.offsets(uri, change.range)
                text = text[:start] + change.new_text + text[end:]
            texts[self.name_of(uri)] = text
        return texts

    def all_diagnostics(self):
        return sorted(
            (self.name_of(uri), one.range.start.line + 1, one.code, one.severity.name.lower(), one.message)
            for uri, found in self.client.diagnostics.items()
            for one in found
        )


def findings_of_lint():
    """Those of `agentme lint` in the working folder, in the form of `all_diagnostics`."""
    findings = json.loads(agentme("lint", "--format", "json", "--no-cache").stdout)["findings"]
    return sorted((one["path"], one["line"], one["rule"], one["severity"], one["message"]) for one in findings)
