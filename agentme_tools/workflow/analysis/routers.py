"""The function that decides a conditional edge, and the name that the standard gives it."""

import re

from agentme_tools.conventions import snake_case
from agentme_tools.workflow.model.body import Definition
from agentme_tools.workflow.model.workflow import Branch


def router_name(node: str) -> str:
    return f"route_after_{snake_case(node)}"


def router_function(branch: Branch) -> Definition | None:
    """The project's function that is passed by name, also through a wrapper or a lambda. None if there is none."""
    router = branch.router
    function, written = router.definition, set(re.findall(r"\w+", router.place.text))
    if function is None or router.kind == "instance":
        return None
    if function.name.isidentifier() and (function.name in written or not router.is_closure):
        return function
    # A wrapper returns what the function that it is given returns; a helper's answer is only a part of a lambda's.
    if function.name.isidentifier() or re.fullmatch(r"lambda[^:]*:\s*[\w.]+\([^()]*\)", router.place.text):
        callees = (callee for call in router.calls(None, hints=()) for callee in call.callee.options)
        places = (callee.place for callee in callees if callee.kind == "function")
        return next((Definition(place.text, place) for place in places if place.text in written), None)
    return None
