from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentme_tools.evals.history.rules import Rule, deltas


@pytest.mark.parametrize(
    ("rule", "baseline"),
    [
        (Rule(), 4),
        (Rule(strategy="rolling_mean"), 4.2),
        (Rule(strategy="rolling_mean", window=2), 3.5),
        (Rule(strategy="rolling_mean", window=50), 5),
        (Rule(strategy="best", direction="higher_is_better"), 9),
        (Rule(strategy="best", direction="lower_is_better"), 1),
        (Rule(strategy="pinned", pinned=0), 0),
    ],
)
def test_baselines(rule, baseline):
    assert rule.baseline([9, 1, 8, 5, 3, 4]) == baseline
    assert rule.baseline([]) == rule.pinned


@pytest.mark.parametrize(
    ("direction", "tolerances", "value", "baseline", "regressed"),
    [
        ("higher_is_better", (0.1, 0), 0.7, 0.8, False),
        ("higher_is_better", (0.1, 0), 0.6999999, 0.8, True),
        ("higher_is_better", (0, 0), 0.3, 0.1 + 0.2, False),
        ("higher_is_better", (0, 0), 1e-15, 2e-15, True),
        ("higher_is_better", (0.01, 0.25), 0.6, 0.8, False),
        ("higher_is_better", (0.2, 0.01), 0.6, 0.8, False),
        ("higher_is_better", (0.15, 0.15), 0.6, 0.8, True),
        ("higher_is_better", (0, 0.1), -11, -10, False),
        ("higher_is_better", (0, 0.1), -11.1, -10, True),
        ("lower_is_better", (0, 0.1), 110, 100, False),
        ("lower_is_better", (0, 0.1), 111, 100, True),
        ("lower_is_better", (0, 0), 1, 100, False),
        ("lower_is_better", (0, 0.5), 0.001, 0, True),
        ("lower_is_better", (0, 0), 5, None, False),
        ("neutral", (0, 0), 0, 100, False),
    ],
)
def test_regressions(direction, tolerances, value, baseline, regressed):
    rule = Rule(direction=direction, tolerance=tolerances[0], tolerance_pct=tolerances[1])
    assert rule.regresses(value, baseline) is regressed


@given(st.decimals(-(10**6), 10**6, places=3), st.decimals(0, 10**3, places=3), st.sampled_from([-1, 1]))
def test_the_edge_is_where_decimal_arithmetic_puts_it(baseline, tolerance, worse):
    rule = Rule(direction="lower_is_better" if worse == 1 else "higher_is_better", tolerance=float(tolerance))
    edge = baseline + worse * tolerance
    assert not rule.regresses(float(edge), float(baseline))
    assert rule.regresses(float(edge + worse * Decimal("0.0001")), float(baseline))


@pytest.mark.parametrize(
    ("value", "baseline", "expected"),
    [
        (0.86, 0.82, (0.04, 0.0488)),
        (0.5, None, (None, None)),
        (0.5, 0, (0.5, None)),
        (0, 0, (0, None)),
        (-9, -10, (1, 0.1)),
        (3e-15, 2e-15, (1e-15, 0.5)),
    ],
)
def test_deltas(value, baseline, expected):
    assert deltas(value, baseline) == expected
