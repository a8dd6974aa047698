"""Traces whose records are stored first must read back as those that MLflow stores by itself."""

import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from agentme_tools.evals.storage.mlflow import tracing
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
    )


@pytest.fixture
def writes(monkeypatch):
    """The ids of the traces in each write to the store."""
    from mlflow.tracing.client import TracingClient

    seen = []
    start_trace, log_spans = TracingClient.start_trace, TracingClient.log_spans

    def noting_record(client, info):
        seen.append(("record", info.trace_id))
        return start_trace(client, info)

    def noting_spans(client, location, spans):
        seen.extend(("span", span.trace_id) for span in spans)
        return log_spans(client, location, spans)

    monkeypatch.setattr(TracingClient, "start_trace", noting_record)
    monkeypatch.setattr(TracingClient, "log_spans", noting_spans)
    return seen


def test_records_go_first_and_nothing_else_differs(project, monkeypatch, writes):
    with monkeypatch.context() as patch:
        patch.setattr(tracing, "store_records_first", lambda experiment_id: None)
        usual = stored_traces(project, project.run(ask_model, tracing=True))
    project.write_rows(numbered_rows(40))
    ours = stored_traces(project, project.run(ask_model, tracing=True))

    def order(trace):
        return [kind for kind, trace_id in writes if trace_id == trace.info.trace_id]

    assert [order(trace) for trace in usual.values()] == 4 * [["span", "span", "record"]]
    assert [order(trace) for trace in ours.values()] == 40 * [["record", "span", "span"]]
    assert ours["001"].info.token_usage["total_tokens"] == 5
    assert {case: content_of(ours[case]) for case in usual} == {case: content_of(usual[case]) for case in usual}


def test_spans_that_the_store_refuses_are_kept_as_an_artifact_and_spare_the_others(project, monkeypatch):
    from mlflow.tracing.client import TracingClient

    log_spans = TracingClient.log_spans

    def refusing(client, location, spans):
        if any(span.name == "case 002" for span in spans):
            raise ValueError("refused")
        return log_spans(client, location, spans)

    monkeypatch.setattr(TracingClient, "log_spans", refusing)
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
