"""The keys that a graph's state has, and which of them each node and router is given."""

from functools import cached_property

from agentme_tools.errors import typo_of
from agentme_tools.workflow.model.agents import Host
from agentme_tools.workflow.model.guards import Guard, keys_present
from agentme_tools.workflow.model.schema import Field, Schema
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.workflow import START, Behaviour, Workflow


class Channels:
    """LangGraph merges the state, input and output schemas with those that nodes and routers declare."""

    def __init__(self, workflow: Workflow) -> None:
        self._workflow = workflow
        self._behaviours = [*(node.behaviour for node in workflow.nodes), *(each.router for each in workflow.branches)]

    @cached_property
    def schemas(self) -> list[Schema]:
        if isinstance(host := self._workflow, Host):
            return Channels(host.graph).schemas if host.graph else [host.state]
        given = [self._workflow.schema_of(name) for name in self._workflow.schema_arguments]
        found = (*given, *(each.own_input for each in self._behaviours))
        return list({(each.name, each.place): each for each in found if each}.values())

    @cached_property
    def fields(self) -> dict[str, list[Field]]:
        fields: dict[str, list[Field]] = {}
        for schema in self.schemas:
            for name, field in schema.fields.items():
                fields.setdefault(name, []).append(field)
        return fields

    def field(self, key: str) -> Field | None:
        """A reducer in any schema counts for all."""
        declared = self.fields.get(key, [])
        return next((each for each in declared if each.reducer), declared[0] if declared else None)

    def takes_one_value(self, key: str) -> bool:
        """Whether the key surely exists and has no reducer."""
        field, schema = self.field(key), self._workflow.schema
        return (
            field is not None
            and field.reducer is None
            and schema is not None
            and (schema.complete or key in schema.fields)
        )

    @cached_property
    def knows_its_schemas(self) -> bool:
        """Whether each schema that the graph is seen to have is known in full."""
        workflow = self._workflow
        if isinstance(workflow, Host):
            return Channels(workflow.graph).complete if workflow.graph else workflow.state.complete
        given = [
            workflow.schema_of(name) for name, shape in workflow.schema_arguments.items() if shape.constant is not None
        ]
        return bool(given and all(given) and self.fields) and all(schema.complete for schema in self.schemas)

    @cached_property
    def complete(self) -> bool:
        """Whether, besides, no node that can't be read may declare more keys."""
        if isinstance(self._workflow, Host) or not self.knows_its_schemas:
            return self.knows_its_schemas
        return self._workflow.nodes_known and not any(map(_may_declare_more, self._behaviours))

    @property
    def is_one_dict(self) -> bool:
        """Whether the state is a plain `dict`: one value, which each update replaces."""
        given = self._workflow.schema_arguments.get("state_schema")
        is_dict = given is not None and (given.name or "").removesuffix("[]") in ("builtins.dict", "typing.Dict")
        return is_dict and not self.fields and not any(map(_may_declare_more, self._behaviours))

    def input_of(self, behaviour: Behaviour, node_name: str) -> Schema | None:
        """What a node is given; or a router, which without a hint of its own gets what its node got."""
        if behaviour.own_input:
            return behaviour.own_input
        if _may_declare_more(behaviour):
            return None
        if behaviour.is_router and node_name != START:
            nodes = self._workflow.by_name.get(node_name, [])
            return self.input_of(nodes[0].behaviour, node_name) if len(nodes) == 1 else None
        return self._workflow.schema

    def never_holds(self, guard: Guard, behaviour: Behaviour, node_name: str) -> bool:
        """Whether the conditions need a key that the function tests for and isn't given, as in a shared function."""
        needed = keys_present(guard)
        given = self.input_of(behaviour, node_name) if needed and node_name not in self.sent_to else None
        if not (given and given.complete and given.fields):
            return False
        tested = {read.path[0] for read in behaviour.reads if read.style in ("contains", "get")}
        return bool((needed & tested) - given.fields.keys() - {change.path[0] for change in behaviour.mutations})

    def slip_for(self, key: str) -> str | None:
        """The declared key that an undeclared one is a slip for. Hints count even where LangGraph doesn't read them.

        A key that is both read and written is taken to be meant.
        """
        declared, used = self._spellings
        return None if key in declared or key in used else typo_of(key, sorted(declared))

    @cached_property
    def _spellings(self) -> tuple[set[str], set[str]]:
        hinted = filter(None, (behaviour.hinted_input for behaviour in self._behaviours))
        read = {read.path[0] for behaviour in self._behaviours for read in behaviour.reads}
        written = {write.key for node in self._workflow.nodes for write in node.behaviour.writes}
        return {*self.fields, *(key for schema in hinted for key in schema.fields)}, read & written

    def payloads_of(self, node_name: str) -> list[Shape]:
        """All that a node can be given, if it only ever runs for a `Send`; else nothing."""
        workflow = self._workflow
        kinds = {edge.kind for edge in workflow.incoming.get(node_name, ())}
        if kinds != {"send"} or not workflow.complete or any(each.router.may_send for each in workflow.branches):
            return []
        return [
            option
            for behaviour in self._behaviours
            for way in behaviour.exits
            if way.payload and any(target.text in (node_name, None) for target in way.target.options)
            for option in way.payload.options
        ]

    @cached_property
    def sent_to(self) -> set[str]:
        """The nodes that may get a `Send`'s payload in place of the state."""
        sends = [each for behaviour in self._behaviours for each in behaviour.exits if each.kind == "send"]
        targets = {option.text for each in sends for option in each.target.options}
        if isinstance(self._workflow, Host):
            return set()
        if None in targets:
            return set(self._workflow.by_name)
        found = {edge.target for edge in self._workflow.edges if edge.kind == "send"}
        for branch in self._workflow.branches:
            if branch.router.may_send:
                found |= {edge.target for edge in self._workflow.outgoing.get(branch.source.name, ())} or set(
                    self._workflow.by_name
                )
        return found


def _may_declare_more(behaviour: Behaviour) -> bool:
    if behaviour.part != "node":
        return False
    if behaviour.input_override is not None:
        return behaviour.own_input is None
    if behaviour.kind == "unknown" or (behaviour.definition and behaviour.signature is None):
        return True
    parameters = behaviour.signature.parameters if behaviour.signature else []
    hint = parameters[0].annotation if parameters else None
    if hint is None or behaviour.own_input:
        return False
    is_foreign_class = hint.kind == "external" and not (hint.name or "").startswith(
        ("builtins.", "typing.", "collections.")
    )
    return is_foreign_class or (hint.kind in ("unknown", "choice") and hint.step != "BitOr")
