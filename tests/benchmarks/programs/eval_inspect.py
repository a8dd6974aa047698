"""The eval in inspect-ai, which writes its own log."""

from answering import CONCURRENCY, answer, read_rows
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import CORRECT, match
from inspect_ai.solver import solver


@solver
def call_graph():
    async def solve(state, generate):
        state.output = ModelOutput.from_content("graph", await answer(state.input_text))
        return state

    return solve


samples = [Sample(input=row["input"], target=row["expected"]) for row in read_rows()]
task = Task(dataset=samples, solver=call_graph(), scorer=match("exact"))
(log,) = eval(task, model="none", max_samples=CONCURRENCY, display="none", log_dir="evals/logs")
print(sum(sample.value in (CORRECT, 1) for sample in log.reductions[0].samples))
