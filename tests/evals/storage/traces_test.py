"""An eval's traces: stored in batches, they read back as those that MLflow stores by itself."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
from mlflow.tracing.export.async_export_queue import Task
from sqlalchemy import Engine, event, text

from agentme_tools import judge
from agentme_tools.evals import Score
from agentme_tools.evals.storage.mlflow import tracing
from agentme_tools.runtime import compat
from tests.runtime.graphs import ERROR, single
from tests.support.eval_project import numbered_rows


def ask_model(question):
    usage = {"input_tokens": 3, "output_tokens": 2, "total_tokens": 5}
    reply = AIMessage(question.upper(), usage_metadata=usage, id="reply")
    return GenericFakeChatModel(messages=iter([reply])).invoke(question).content


def stored_traces(project, run):
    traces = project.store.client.search_traces(locations=[run.experiment_id], run_id=run.run_id)
    return {trace.info.tags["agentme.case"]: trace for trace in traces}


def content_of(trace):
    info = trace.info
    tags = {name: value for name, value in info.tags.items() if name != "mlflow.artifactLocation"}
    spans = sorted(
        (span.name, str(span.inputs), str(span.outputs), span.status.status_code) for span in trace.data.spans
    )
    return (
        info.state,
        info.request_preview,
        info.response_preview,
        info.token_usage,
        tags,
        set(info.trace_metadata),
        spans,
        sorted((found.name, found.value) for found in info.assessments),
    )


@pytest.fixture
def statements():
    seen = []

    def note(connection, cursor, statement, *rest):
        seen.append(statement)

    event.listen(Engine, "before_cursor_execute", note)
    yield seen
    event.remove(Engine, "before_cursor_execute", note)


@pytest.fixture
def usual(project, monkeypatch):
    """The traces that MLflow stores when left alone."""
    compat._warned.clear()
    with monkeypatch.context() as patch:
        patch.setattr(tracing, "store_in_batches", lambda experiment_id: None)
        return stored_traces(project, project.run(ask_model, tracing=True))


def test_traces_are_stored_in_batches_and_nothing_else_differs(project, usual, statements, caplog):
    project.write_rows(numbered_rows(40))
    statements.clear()
    ours = stored_traces(project, project.run(ask_model, tracing=True))
    inserts = [statement.split()[2] for statement in statements if statement.startswith("INSERT")]
    assert 0 < inserts.count("trace_tags") == inserts.count("trace_info") <= inserts.count("spans")
    assert (len(ours), ours["001"].info.token_usage["total_tokens"]) == (40, 5)
    assert {case: content_of(ours[case]) for case in usual} == {case: content_of(usual[case]) for case in usual}
    assert "has moved" not in caplog.text


def in_a_session_of_its_own(method, real):
    return lambda store, *args, **options: method(real, *args, **options)


def in_another_thread(method, real):
    def changed(store, *args, **options):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(method, real, *args, **options).result()

    return changed


def with_a_second_writer(method, real):
    def changed(store, *args, **options):
        result = method(store, *args, **options)
        with real.ManagedSessionMaker(read_only=False) as session:
            session.execute(text("UPDATE experiments SET last_update_time = 1"))
        return result

    return changed


def after_a_rollback(method, real):
    def changed(store, *args, **options):
        with store.ManagedSessionMaker(read_only=False) as session:
            session.rollback()
        return method(store, *args, **options)

    return changed


@pytest.mark.parametrize("name", ["start_trace", "log_spans"])
@pytest.mark.parametrize("change", [in_a_session_of_its_own, in_another_thread, with_a_second_writer, after_a_rollback])
def test_a_store_that_writes_in_another_way_is_never_locked_and_loses_nothing(
    project, usual, monkeypatch, caplog, name, change
):
    real = project.store.client._tracking_client.store
    monkeypatch.setattr(SqlAlchemyStore, name, change(getattr(SqlAlchemyStore, name), real))
    ours = stored_traces(project, project.run(ask_model, tracing=True))
    assert {case: content_of(ours[case]) for case in ours} == {case: content_of(usual[case]) for case in usual}
    assert "locked" not in caplog.text
    assert caplog.text.count("traces are stored one by one") == 1
    assert real.engine.pool.checkedout() == 0


def test_export_tasks_of_another_shape_are_passed_on(project, usual, monkeypatch, caplog):
    class KeywordTask(Task):
        def __init__(self, *, handler, args, error_msg):
            super().__init__(handler, args, error_msg)

    monkeypatch.setattr("mlflow.tracing.export.mlflow_v3.Task", KeywordTask)
    ours = stored_traces(project, project.run(ask_model, tracing=True))
    assert [(len(trace.data.spans), len(trace.info.assessments)) for trace in ours.values()] == [(2, 2)] * 4
    assert caplog.text.count("traces are stored one by one") == 1


def test_scores_and_verdicts_are_assessments_of_the_trace(project):
    graph = single(judge(lambda state: ERROR))

    def answer(question):
        graph.invoke({})
        return question.upper() if question != "q2" else "wrong"

    def exact(expected, actual):
        return Score(expected == actual, "Compared them")

    def broken(expected, actual):
        if expected == "Q3":
            raise ValueError("out of order")
        return float(expected == actual)

    run = project.run(answer, tracing=True, scorers=[exact, broken], model_name="smol", limit=3)
    traces = stored_traces(project, run)
    assert [traces[case.id].info.trace_id for case in run.cases] == [case.observation.trace_id for case in run.cases]
    found = {case: {found.name: found for found in trace.info.assessments} for case, trace in traces.items()}
    assert {case: {name: one.value for name, one in named.items()} for case, named in found.items()} == {
        "001": {"case_passed": True, "exact": 1, "broken": 1, "evaluate_a": "ERROR"},
        "002": {"case_passed": False, "exact": 0, "broken": 0, "evaluate_a": "ERROR"},
        "003": {"case_passed": None, "exact": 1, "broken": None, "evaluate_a": "ERROR"},
    }
    assert (found["001"]["exact"].rationale, found["001"]["exact"].run_id) == ("Compared them", run.run_id)
    assert found["001"]["evaluate_a"].rationale == "ERROR: A title: A reason"
    assert "out of order" in found["003"]["broken"].error_message
    started = run.started[:19].replace("T", " ")
    assert project.store.runs()[0].info.run_name == f"eval-basic {started} (smol, partial)"


def test_spans_that_the_store_refuses_are_kept_as_an_artifact_and_spare_the_others(project, monkeypatch):
    log_spans = SqlAlchemyStore.log_spans

    def refusing(store, location, spans, **options):
        if any(span.name == "case 002" for span in spans):
            raise ValueError("refused")
        return log_spans(store, location, spans, **options)

    monkeypatch.setattr(SqlAlchemyStore, "log_spans", refusing)
    traces = stored_traces(project, project.run(ask_model, tracing=True))
    assert [len(trace.data.spans) for trace in traces.values()] == [2, 2, 2, 2]
    in_store = {case for case in traces if traces[case].info.tags.get("mlflow.trace.spansLocation") == "TRACKING_STORE"}
    assert in_store == {"001", "003", "004"}


def test_an_attachment_is_stored_with_its_trace(project):
    import mlflow
    from mlflow.tracing.attachments import Attachment

    def draw(question):
        with mlflow.start_span("draw") as span:
            span.set_outputs(Attachment(content_type="image/png", content_bytes=b"a picture"))
        return question.upper()

    (trace,) = stored_traces(project, project.run(draw, tracing=True, limit=1)).values()
    assert len(trace.data.spans) == 2
    assert [path.read_bytes() for path in project.root.rglob("attachments/*")] == [b"a picture"]
