"""`pytest --edge-cov`. Every pytest run loads this module, so it imports nothing until the flag is given."""

import argparse

import pytest

_SESSION = "agentme_edge_session"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("edge-cov", "edge coverage of LangGraph workflows")
    group.addoption("--edge-cov", action="store_true", help="List each workflow's edges that no test took.")
    group.addoption(
        "--edge-cov-fail-under",
        type=_percentage,
        metavar="PERCENT",
        help="Fail if the tests take less than this share of any workflow's edges. Implies --edge-cov.",
    )
    group.addoption(
        "--edge-cov-source",
        action="append",
        default=[],
        metavar="PATH",
        help="Measure the workflows in this folder or file (default: the rootdir). Repeatable. Implies --edge-cov.",
    )


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Start before the conftests, which may import a compiled graph."""
    _start(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    """Start here if a conftest loaded this plugin, too late for the hook above."""
    _start(config, config.option)


def _start(config: pytest.Config, options: argparse.Namespace) -> None:
    wanted = options.edge_cov or options.edge_cov_source or options.edge_cov_fail_under is not None
    if not wanted or config.pluginmanager.has_plugin(_SESSION):
        return
    from agentme_tools.errors import AgentmeError
    from agentme_tools.testing.edge_session import EdgeSession

    try:
        session = EdgeSession(config, options.edge_cov_source, options.edge_cov_fail_under)
    except AgentmeError as error:
        raise pytest.UsageError(str(error)) from error
    config.pluginmanager.register(session, _SESSION)


def _percentage(text: str) -> float:
    try:
        if 0 <= (value := float(text.removesuffix("%"))) <= 100:
            return value
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 100")
