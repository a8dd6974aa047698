"""The rows of the eval runner and of the verdict runtime."""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from functools import cached_property
from pathlib import Path

from tests.benchmarks.measuring import PROGRAMS, Job, require
from tests.benchmarks.rows import LimitRow, Row
from tests.benchmarks.workspace import Workspace

_EVAL = Path("evals", "eval-bench")
_ROWS = 1000
_CONVERSATIONS = 200
_VERDICTS = 500
_REQUESTS = 4000
_BLOCKS = 400


class EvalRows:
    def __init__(self, workspace: Workspace, *, with_inspect: bool) -> None:
        self._workspace, self._with_inspect = workspace, with_inspect

    def thousand_rows(self) -> list[Row]:
        python = self._workspace.peers / "python"
        references = [
            self._peer("bare asyncio loop", python, "eval_bare.py"),
            self._peer("bare loop and one MLflow batch", sys.executable, "eval_bare.py", "--mlflow"),
        ]
        if self._with_inspect:
            references.append(self._peer("inspect-ai", self._workspace.inspect / "python", "eval_inspect.py"))
        peer = self._peer("pydantic-evals", python, "eval_pydantic.py")
        return [Row("Eval of 1,000 rows, with MLflow and report", self._untraced, peer, 1.0, references=references)]

    def conversations(self) -> list[Row]:
        ours = self._ours("agentme, 200 conversations", _CONVERSATIONS, runs=3, program="chat_agentme.py")
        bare = self._peer("bare loop over 200 conversations", sys.executable, "chat_bare.py", rows=_CONVERSATIONS)
        return [Row("Eval of 200 three-turn conversations, with MLflow and report", ours, bare, 1.3)]

    def tracing(self) -> list[Row]:
        traced = self._ours("agentme, 1,000 rows, traced", _ROWS, runs=3, tracing=True)
        return [Row("The same with tracing, against without", traced, self._untraced, 2.5)]

    def many_rows(self) -> list[Row]:
        large = self._ours("agentme, 10,000 rows", 10 * _ROWS, runs=1)
        return [Row("Eval of 10,000 rows against 1,000", large, self._untraced, 10, scaling=True)]

    def verdict(self) -> list[Row]:
        def job(name: str, mode: str, key: str) -> Job:
            folder = self._workspace.project(f"verdict-{mode}")

            def check(output: str) -> float:
                _require_stored(folder, f"metrics where key = '{key}'", _VERDICTS)
                return float(output)

            command = [sys.executable, PROGRAMS / "verdict.py", mode, str(_VERDICTS)]
            return Job(name, command, folder, check, 3, prepare=lambda: self._reset_store(folder))

        ours = job("agentme, one verdict", "node", "evaluate_draft.verdict")
        stored = job("agentme, one verdict with its writes", "stored", "evaluate_draft.verdict")
        peer = job("`mlflow.log_metric`", "log_metric", "verdict")
        return [Row("One verdict, time added to the node", ours, peer, 0.05, references=[stored])]

    def service(self) -> list[Row]:
        def job(name: str, mode: str, requests: int, total: int, runs_with_it: int) -> Job:
            folder = self._workspace.project(f"serving-{mode}")

            def check(output: str) -> float:
                counts = f"latest_metrics where key = 'evaluate_draft.verdicts.ok' and value = {total}"
                _require_stored(folder, counts, runs_with_it)
                return float(output)

            command = [sys.executable, PROGRAMS / "serving.py", mode, str(requests)]
            return Job(name, command, folder, check, 3, prepare=lambda: self._reset_store(folder))

        ours = job("agentme, a request in `service_run`", "service", _REQUESTS, _REQUESTS, 1)
        plain = job("no logging, a request", "plain", _REQUESTS, _REQUESTS, 0)
        each = job("agentme, a request in its own `workflow_run`", "per-request", _BLOCKS, 1, _BLOCKS)
        return [Row("CPU time of a request in `service_run`, 16 threads", ours, plain, 1.3, references=[each])]

    def hanging_store(self) -> list[LimitRow]:
        held: dict[str, int] = {}
        command = [sys.executable, PROGRAMS / "hanging_store.py", str(_BLOCKS)]
        folder = self._workspace.project("hanging-store")
        job = Job("agentme, a store that hangs", command, folder, lambda output: held.update(json.loads(output)), 1)
        return [LimitRow(f"Held after {_BLOCKS} `workflow_run` blocks against a store that hangs", job, held, 40)]

    @cached_property
    def _untraced(self) -> Job:
        return self._ours("agentme, 1,000 rows", _ROWS, runs=3)

    def _ours(self, name: str, rows: int, *, runs: int, tracing: bool = False, program: str = "eval_agentme.py") -> Job:
        folder = self._workspace.project(name)

        def check(_output: str) -> None:
            _require_stored(folder, "metrics where key = 'case.passed' and value = 1", rows)
            _require_stored(folder, "trace_info where status = 'OK'", rows if tracing else 0)
            _require_stored(folder, "spans", 3 * rows if tracing else 0)  # the case, the graph and its node
            _require_stored(folder, "assessments", 2 * rows if tracing else 0)  # the outcome and the score
            require("PASS" in (folder / _EVAL / "eval-report.md").read_text(), "the report doesn't say PASS")

        command = [sys.executable, _EVAL / "eval-bench.py", *([] if tracing else ["--no-tracing"])]
        return Job(name, command, folder, check, runs, prepare=lambda: self._reset(folder, program, rows))

    def _peer(self, name: str, python: str | Path, program: str, *flags: str, rows: int = _ROWS) -> Job:
        folder = self._workspace.project(name)

        def check(output: str) -> None:
            require(output.split()[-1] == str(rows), f"{output[-100:]!r} cases passed")
            _require_stored(folder, "metrics", rows if "--mlflow" in flags else 0)

        command = [python, _EVAL / "eval-bench.py", *flags]
        return Job(name, command, folder, check, 3, prepare=lambda: self._reset(folder, program, rows))

    def _reset(self, folder: Path, program: str, rows: int) -> None:
        """Every run starts with no history, no journal and an empty store."""
        self._reset_store(folder)
        shutil.rmtree(folder / "evals", ignore_errors=True)
        (dataset := folder / _EVAL / "dataset").mkdir(parents=True)
        is_chat = program.startswith("chat_")
        cases = map(_conversation if is_chat else _question, range(rows))
        (dataset / "cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
        schema = {"properties": {"input": {"type": "string"}, "expected": {"type": "string"}}}
        (dataset / "dataset.schema.json").write_text(json.dumps(schema))
        shutil.copy(PROGRAMS / program, folder / _EVAL / "eval-bench.py")
        shutil.copy(PROGRAMS / ("chatting.py" if is_chat else "answering.py"), folder / _EVAL)

    def _reset_store(self, folder: Path) -> None:
        shutil.rmtree(folder / ".mlflow", ignore_errors=True)
        shutil.copytree(self._workspace.empty_store, folder / ".mlflow")


def _question(number: int) -> dict[str, object]:
    return {"input": f"question {number}", "expected": f"QUESTION {number}"}


def _conversation(number: int) -> dict[str, object]:
    turns = [
        {"input": f"Where is A-{number}", "expected": f"A-{number} has shipped"},
        {"input": "Refund it, please."},
        {"resume": {"decisions": [{"type": "approve"}]}, "expected": f"A-{number} is refunded"},
    ]
    return {
        "turns": turns,
        "expected_tools": ["find_order", {"name": "issue_refund", "args": {"order_id": f"A-{number}"}}],
    }


def _require_stored(folder: Path, rows: str, expected: int) -> None:
    with closing(sqlite3.connect(folder / ".mlflow" / "mlflow.db")) as database:
        (count,) = database.execute(f"select count(*) from {rows}").fetchone()
    require(count == expected, f"MLflow holds {count} {rows}, not {expected}")
