"""The eval in pydantic-evals, which here stores nothing and renders no report."""

from answering import CONCURRENCY, answer, read_rows
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import EqualsExpected

cases = [Case(inputs=row["input"], expected_output=row["expected"]) for row in read_rows()]
dataset = Dataset(name="bench", cases=cases, evaluators=[EqualsExpected()])
report = dataset.evaluate_sync(answer, max_concurrency=CONCURRENCY, progress=False)
print(sum(case.assertions["EqualsExpected"].value for case in report.cases))
