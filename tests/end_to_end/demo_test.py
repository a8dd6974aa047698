import re
import sys

from tests.support.files import CHECKOUT
from tests.support.scaffolds import run


def test_the_demo_lints_finds_the_mistakes_and_reports_an_eval(tmp_path):
    printed = run(sys.executable, CHECKOUT / "scripts/demo.py", tmp_path / "demo", cwd=tmp_path)

    _, _, _, findings, running, report, verdicts = re.split(r"^=+$", printed, flags=re.MULTILINE)
    assert "judge-route" in findings
    assert "`orders`" in findings
    assert "The model is a stand-in" in running
    assert "# Eval Report: eval-routing" in report
    assert "measures no model" in report
    assert re.search(r"\| Accuracy +\| 0.90 ", report)
    counts = dict(re.findall(r"evaluate_reply\.verdicts\.(\w+) +(\d+)", verdicts))
    assert counts == {"ok": "30", "info": "0", "warning": "6", "error": "0"}
