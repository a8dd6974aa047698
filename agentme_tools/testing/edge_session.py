"""The part of the pytest plugin that loads only with `--edge-cov`."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from fnmatch import fnmatch
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from agentme_tools.errors import needs_runtime_extra
from agentme_tools.files.plain_text import printable
from agentme_tools.files.project_root import find_project_root
from agentme_tools.testing.edge_coverage import GraphRecord, WorkflowCoverage, measure
from agentme_tools.workflow.model.workflow import END, START, Workflow

if TYPE_CHECKING:
    from agentme_tools.workflow.recovery.project import Recovery

_FROM_WORKER = "agentme_edge_cov"
_INSTALLED = {"site-packages", "dist-packages"}
_TEST_FOLDERS = {"test", "tests"}
_SHOWN_AS = {START: "START", END: "END"}


class EdgeSession:
    def __init__(self, config: pytest.Config, sources: list[str], fail_under: float | None) -> None:
        with needs_runtime_extra("--edge-cov"):
            from agentme_tools.testing.edge_recorder import EdgeRecorder

        self._config = config
        self._fail_under = fail_under
        self._here = config.invocation_params.dir.resolve()
        self._sources = [(self._here / source).resolve() for source in sources] or [self._default_source()]
        for source in self._sources:
            if not source.exists():
                raise pytest.UsageError(f"--edge-cov-source: {source}: no such file or folder.")
        self._recorder = EdgeRecorder(cache(self._is_own))
        self._from_workers: list[GraphRecord] = []
        self._measured: list[WorkflowCoverage] | None = None
        recording = ExitStack()
        recording.enter_context(self._recorder.recording())
        config.add_cleanup(recording.close)

    def _default_source(self) -> Path:
        root = self._config.rootpath.resolve()
        root = root.parent if root.name in _TEST_FOLDERS else root
        return self._here if root.is_relative_to(self._here) and self._config.inipath is None else root

    def _is_own(self, filename: str) -> bool:
        if filename.startswith("<"):
            return False
        path = Path(filename).resolve()
        inside = (path.relative_to(source) for source in self._sources if path.is_relative_to(source))
        return any(_INSTALLED.isdisjoint(relative.parts) for relative in inside)

    def _is_test(self, path: Path) -> bool:
        source = next((source for source in self._sources if path.is_relative_to(source)), path.parent)
        patterns = ["conftest.py", *self._config.getini("python_files")]
        in_test_folder = not _TEST_FOLDERS.isdisjoint(path.relative_to(source).parts)
        return in_test_folder or any(fnmatch(path.name, pattern) for pattern in patterns)

    @cached_property
    def _recovery(self) -> "Recovery":
        from agentme_tools.source.project import Project
        from agentme_tools.workflow.recovery.project import recover

        return recover(Project(find_project_root(self._sources[0]), self._sources))

    def _in_source(self, found: Sequence[Workflow]) -> list[Workflow]:
        return [graph for graph in found if graph.place.path.suffix == ".py" and self._is_own(str(graph.place.path))]

    @property
    def _has_agents(self) -> bool:
        """An agent's edges are its library's, so a project of agents alone has none of its own to miss."""
        return any(not self._is_test(agent.place.path) for agent in self._in_source(self._recovery.agents))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._from_workers += map(GraphRecord.from_json, getattr(node, "workeroutput", {}).get(_FROM_WORKER, ()))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        own = [record.to_json() for record in list(self._recorder.records.values())]
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput[_FROM_WORKER] = own
            return
        ran = session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        if not ran or self._config.option.collectonly:
            return
        records = [*map(GraphRecord.from_json, own), *self._from_workers]
        for record in records:
            record.sites = tuple(site._replace(path=os.path.realpath(site.path)) for site in record.sites)
        self._measured = measure(records, self._in_source(self._recovery.workflows), self._is_test)
        if self._failure(self._measured):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        if self._measured is None:
            return
        terminalreporter.section("edge coverage")
        for line in self._report(self._measured):
            terminalreporter.line(printable(line))
        if failure := self._failure(self._measured):
            terminalreporter.line(printable(f"FAIL {failure}"), red=True, bold=True)

    def _report(self, measured: list[WorkflowCoverage]) -> Iterator[str]:
        for each in measured:
            place = f"{os.path.relpath(each.path, self._here)}:{each.line}"
            yield f"{each.name} ({place}): {_share(len(each.taken), len(each.edges))}"
            if not each.built:
                yield "  no test built this workflow"
            for edge in each.missed:
                kind = "" if each.edges[edge] == "static" else f" ({each.edges[edge]})"
                yield f"  never taken: {' -> '.join(_SHOWN_AS.get(name, name) for name in edge)}{kind}"
            for node in each.unknown_exits:
                yield (
                    f"  there may be more edges from {_SHOWN_AS.get(node, node)}: "
                    "declare its targets with a path map or a Literal return type"
                )
        if measured:
            taken, edges = sum(len(each.taken) for each in measured), sum(len(each.edges) for each in measured)
            yield f"total: {_share(taken, edges)}"
        elif self._has_agents:
            yield "There are agents and no workflow, so there are no edges to cover."
        else:
            yield f"No workflow found in {', '.join(map(str, self._sources))}. Name its folder with --edge-cov-source."

    def _failure(self, measured: list[WorkflowCoverage]) -> str | None:
        if not self._fail_under:
            return None
        if not measured and not self._has_agents:
            return f"{self._fail_under:g}% of edges are required, and there is no workflow to measure."
        short = [each.name for each in measured if each.percent < self._fail_under]
        return f"Edge coverage is under {self._fail_under:g}% in {', '.join(short)}." if short else None


def _share(taken: int, edges: int) -> str:
    """Rounded down, so that a miss never reads as the threshold."""
    return f"{taken} of {edges} edges, {math.floor(1000 * taken / max(1, edges)) / 10:g}%"
