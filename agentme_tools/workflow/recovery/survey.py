"""Evaluating each function of one file that runs a graph or a model, or fills a prompt, to see the calls in it."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

from agentme_tools.conventions import is_test_code
from agentme_tools.interpret import calls, classes, functions, limits
from agentme_tools.interpret.choices import resolve
from agentme_tools.interpret.context import Class, Context, Function, Run, fresh_condition
from agentme_tools.interpret.objects import Instance, RecordedCall
from agentme_tools.interpret.values import NO_ARGUMENTS, Value
from agentme_tools.interpret.world import World
from agentme_tools.source import syntax
from agentme_tools.workflow.libraries.agent_objects import AgentBuilder
from agentme_tools.workflow.libraries.langchain_core import FORMATTING_METHODS, RUNNING_METHODS, TEMPLATE_MAKERS
from agentme_tools.workflow.libraries.langgraph import GRAPH_METHODS, INVOKING_METHODS, STATE_METHODS, Builder, Compiled
from agentme_tools.workflow.model import seeds
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.uses import Use, UseLog
from agentme_tools.workflow.model.workflow import Invocation, Workflow
from agentme_tools.workflow.recovery.exploration import Explorer

_NAMES_A_PROMPT = re.compile(r"prompt|template|instruction", re.IGNORECASE)
_MAKES_GRAPH = frozenset({"compile", *seeds.AGENT_NAMES})


class Survey:
    """Tests are left out: they make wrong calls on purpose, and replace what they call."""

    def __init__(
        self,
        world: World,
        path: Path,
        explorer: Callable[[], Explorer],
        find_workflows: Callable[[], list[Workflow]],
        invocation_of: Callable[[Compiled, RecordedCall], Invocation | None],
    ) -> None:
        self._world, self._path = world, path
        self._explorer, self._find_workflows, self._invocation_of = explorer, find_workflows, invocation_of
        self._runs: dict[Run, UseLog] = {}
        self._is_test = is_test_code(path, world.project.root)

    @cached_property
    def _runs_graph(self) -> bool:
        return not self._is_test and self._world.project.matches(self._path, seeds.RUNS_GRAPH)

    @cached_property
    def workflows(self) -> list[Workflow]:
        """The graphs, agents and entrypoints that the file makes."""
        return [] if self._is_test else self._find_workflows()

    @cached_property
    def calls(self) -> list[Use]:
        """Those that its functions make, and those that its workflows' nodes, tools and hooks make anywhere."""
        own = [call for log in self._logs for call in log.named("call")]
        bodies = [body for workflow in self.workflows for body in workflow.callbacks]
        for call in (call for body in bodies if body.is_async for call in body.log.named("call")):
            if (helper := call.function) and re.search(seeds.BLOCKS, helper.facts.lazy_body.text):
                call.follow()
        agents = (
            made for made in self._world.made(AgentBuilder) if made.place.path == self._path and not self._is_test
        )
        own += [
            UseLog(made.made_in.run).recorded(made.calls[0]._replace(method=made.made_by.api.name)) for made in agents
        ]
        return [*own, *(call for body in bodies for call in body.log.named("call") if _is_news(call))]

    @cached_property
    def pipes(self) -> list[Use]:
        """Each `|` of its functions, once for each side."""
        return [use for log in self._logs for use in log.named("operand", ["BitOr"])]

    @cached_property
    def invocations(self) -> list[Invocation]:
        """The calls on compiled graphs that its functions make, also by way of other files' wrappers."""
        builders = list(self._world.made(Builder)) if self._logs else []
        made = [(graph, call) for builder in builders for graph, call in builder.invocations]
        # A graph that is built in many ways is called once for each, and these calls are all alike.
        distinct = {
            (graph.place, call.place, *(outer.place for outer in call.context.stack)): (graph, call)
            for graph, call in reversed(made)
            if call.context.run in self._runs
        }
        found = (self._invocation_of(graph, call) for graph, call in reversed(distinct.values()))
        return [invocation for invocation in found if invocation]

    @cached_property
    def _logs(self) -> list[UseLog]:
        project = self._world.project
        if self._is_test or not (self.workflows or project.matches(self._path, seeds.CALL_PATTERN)):
            return []
        if self.workflows or self._runs_graph:
            self._explorer()  # It makes the files that build graphs eager.
        if self._world.scope_of(self._path):
            self._take_in(self._world.module_runs[self._path])
        return list(self._runs.values())

    def _take_in(self, run: Run) -> None:
        """Follow a run's calls as far as they may lead to a graph, and go on with what it defines."""
        log = self._runs[run] = UseLog(run)
        defined = list(run.defined)
        for call in log.named("call"):
            is_helper = call.function and call.has_known_argument and _is_wanted(call.function.facts)
            if call.name in GRAPH_METHODS or is_helper or call.passes_graph:
                call.follow()
        runners = {made.facts.name for made in defined if isinstance(made, Function) and _runs_parameter(made.facts)}
        for definition in defined:
            if definition.place.path != self._path:
                continue
            if isinstance(definition, Class):
                self._enter_class(definition)
            elif _is_wanted(facts := definition.facts) or (runners & set(facts.calls) and self._makes_graph(facts)):
                self._take_in(self._enter(definition))

    def _enter(self, function: Function, *, is_one_of_several: bool = False) -> Run:
        context = Context(self._world, Run(limits.STEPS_PER_SURVEY))
        context = context.under(frozenset({fresh_condition()})) if is_one_of_several else context
        defaulted = [
            parameter
            for parameter in function.facts.parameters
            if isinstance(parameter.default, syntax.Name) and _NAMES_A_PROMPT.search(parameter.name.id)
        ]
        for parameter, provider in _providers(context, function):
            provided = calls.call_now(context, provider, NO_ARGUMENTS._replace(complete=False), function.place)
            provided = calls.finish(context, provided, "await", function.place)
            function = function.changed(defaults={**function.defaults, parameter.name.id: provided})
            defaulted.append(parameter)
        functions.run_with_unknown_arguments(context, function, defaulted)
        return context.run

    def _enter_class(self, owner: Class) -> None:
        own = [statement.function for statement in owner.body if isinstance(statement, syntax.FunctionDef)]
        setters = [facts for facts in own if facts.stores and facts.name != "__init__" and self._makes_graph(facts)]
        # A class that makes a graph answers for what its bases do with its saved state.
        inherited = classes.method_facts(owner).values() if any(map(self._makes_graph, own)) else ()
        callers = [facts for facts in own if _is_wanted(facts) or facts.name == "__init__"]
        callers += [facts for facts in inherited if facts not in own and _only_handles_state(facts)]
        if not any(map(_is_wanted, callers)):
            return
        instance = Instance(owner, NO_ARGUMENTS, owner.place, self._world.new_context())
        runs = [self._enter(method) for method in _methods(instance, ["__init__"])]
        if not runs:
            calls.initialise_from_outside(
                instance.made_in, instance, NO_ARGUMENTS._replace(complete=False), owner.place
            )
        for method in _methods(instance, [facts.name for facts in setters]):
            runs.append(self._enter(method, is_one_of_several=len(setters) > 1))
        attributes = dict(instance.attributes)
        for method in _methods(
            instance, [facts.name for facts in callers if facts not in setters and facts.name != "__init__"]
        ):
            # The methods may be called in any order, so none sees what another assigns.
            instance.attributes = dict(attributes)
            self._take_in(self._enter(method))
        for run in runs:
            self._take_in(run)

    def _makes_graph(self, function: syntax.Function) -> bool:
        return not _MAKES_GRAPH.isdisjoint(function.calls) or not self._world.eager_names.isdisjoint(function.calls)


def _is_wanted(function: syntax.Function) -> bool:
    return not seeds.CALLS.isdisjoint(function.calls) and bool(re.search(seeds.CALL_PATTERN, function.lazy_body.text))


def _is_run(parameter: syntax.Parameter, function: syntax.Function) -> bool:
    name, text = parameter.name.id, function.lazy_body.text
    is_candidate = any(text.endswith(name, 0, call.start()) for call in re.finditer(seeds.RUNS_GRAPH, text))
    return is_candidate and re.search(rf"(?<![\w.]){name}{seeds.RUNS_GRAPH}", text) is not None


def _runs_parameter(function: syntax.Function) -> bool:
    return _is_wanted(function) and any(_is_run(parameter, function) for parameter in function.parameters)


def _providers(context: Context, function: Function) -> Iterator[tuple[syntax.Parameter, Value]]:
    """Each parameter that it runs like a graph and that FastAPI's `Depends` fills, with the function that gives it."""
    for parameter in function.facts.parameters if "Dep" in function.place.file.text else ():
        if not _is_run(parameter, function.facts):
            continue
        hint = parameter.annotation and Shape(functions.hint(function, context, parameter.annotation))
        default = function.defaults.get(parameter.name.id)
        for marker in [Shape(default)] if default else hint.positional[1:] if hint else []:
            if marker.is_from("fastapi", "Depends()") and (provider := marker.argument(0, "dependency")):
                yield parameter, provider.value


def _is_news(call: Use) -> bool:
    """Whether a callback's call may show more than it does in the survey of its own file."""
    if call.name in RUNNING_METHODS:
        return call.is_given_state or (call.async_function is not None and not call.in_async_function)
    if call.name in FORMATTING_METHODS | TEMPLATE_MAKERS:
        return bool(call.functions[1:]) or call.is_given_state
    return call.name not in seeds.CALLS and call.name not in seeds.AGENT_NAMES


def _only_handles_state(function: syntax.Function) -> bool:
    return not STATE_METHODS.isdisjoint(function.calls) and INVOKING_METHODS.isdisjoint(function.calls)


def _methods(instance: Instance, names: list[str]) -> Iterator[Function]:
    for name in names:
        if isinstance(method := resolve(classes.find_member(instance.owner, name) or instance), Function):
            yield method.changed(receiver={"static": None, "class": instance.owner}.get(method.binding, instance))
