"""The interpreter follows a library that it has never heard of, given only a `Library`."""

import pytest

from agentme_tools.interpret.library import Library, Patterns
from agentme_tools.interpret.objects import LibraryObject, StandIn, Usage
from agentme_tools.interpret.world import World
from agentme_tools.source.project import Project
from tests.support.lint import write_project


class Client(LibraryObject):
    recorded_methods = frozenset({"submit"})
    chained_methods = frozenset({"with_timeout"})


def test_objects_subclasses_constants_and_stand_ins(tmp_path):
    library, reply = Library(), Usage("reply")
    library.call("shop.Client")(library.base("shop.Client")(Client))
    library.call("shop.fetch")(lambda context, callee, arguments, place: StandIn(reply, (), place))
    library.constants.add(["shop.QUEUE"], "orders")
    source = """
        import shop.clients
        from shop.names import QUEUE

        class Mine(shop.clients.Client): pass
        def total(order): return order["lines"].total

        shop.Client().with_timeout(5).submit(QUEUE)
        Mine().submit("returns")
        total(shop.fetch())
    """
    world = World(Project(write_project(tmp_path, source, "")), library)
    world.scope_of(tmp_path / "graph.py")
    assert [call.arguments.value(0).value for made in world.made(Client) for call in made.calls] == [
        "orders",
        "returns",
    ]
    assert [read.path for read in reply.reads] == [("lines",), ("lines", "total")]


@pytest.mark.parametrize(
    ("pattern", "name", "matches"),
    [
        ("shop.Client", "shop.api.v2.Client", True),
        ("shop.Client", "shop.AsyncClient", False),
        ("shop.Client", "workshop.Client", False),
        ("shop.Client", "shop.connect().Client", False),
        ("shop_*.*Client", "shop_eu.AsyncClient", True),
        ("shop.route()", "shop.route", False),
    ],
)
def test_patterns(pattern, name, matches):
    patterns = Patterns()
    patterns.add([pattern], True)
    assert bool(patterns.get(name)) == matches
