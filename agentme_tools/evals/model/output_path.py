"""The path of `output_key`, such as `order.items[0].sku` or `messages[-1]`."""

import re

_STEP = re.compile(r"\.([^.\[\]]+)|\[(-?[0-9]{1,9})\]")


def parse_output_path(text: str) -> tuple[str | int, ...]:
    """Its keys and indexes. Text that is no path is one key."""
    spelled = text if text.startswith("[") else f".{text}"
    if _STEP.sub("", spelled):
        return (text,)
    return tuple(name or int(index) for name, index in _STEP.findall(spelled))
