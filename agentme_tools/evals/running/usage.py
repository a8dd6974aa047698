"""The tokens of a model's reply, and what they cost."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class Usage(NamedTuple):
    names: tuple[str, ...]
    """The model as the provider named it, and as it was asked for."""
    input_tokens: int
    output_tokens: int


def cost_of(usage: Sequence[Usage], prices: Mapping[str, tuple[float, float]]) -> float | None:
    total = 0.0
    for names, input_tokens, output_tokens in usage:
        price = next((prices[name] for name in names if name in prices), None)
        if price is None:
            return None
        total += (input_tokens * price[0] + output_tokens * price[1]) / 1e6
    return total if usage else None


def token_counts(usage: object) -> tuple[int, int] | None:
    if not isinstance(usage, Mapping):
        return None
    sent = usage.get("input_tokens", usage.get("prompt_tokens"))
    received = usage.get("output_tokens", usage.get("completion_tokens"))
    return (sent, received) if isinstance(sent, int) and isinstance(received, int) else None
