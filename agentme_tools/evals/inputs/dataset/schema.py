"""`dataset.schema.json`: checking it, checking rows with it, and reading what it says about their keys."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

from agentme_tools.errors import did_you_mean
from agentme_tools.evals.inputs.dataset.inference import json_type
from agentme_tools.evals.inputs.dataset.limits import MAX_SCHEMA_BYTES
from agentme_tools.evals.inputs.dataset.rows import EXPECTED_KEYS
from agentme_tools.evals.inputs.dataset.strict_json import JsonError, line_of, parse_json
from agentme_tools.evals.inputs.decoding import read_text
from agentme_tools.evals.model.faults import Fault, InvalidFilesError, shorten, show, show_path
from agentme_tools.evals.model.row import is_unfilled

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from referencing import Resource

_ENDLESS = "The schema refers to itself without end. Remove the `$ref` that closes the circle."


class Column(NamedTuple):
    """What the schema allows under one key of a row. No types means that it doesn't say."""

    types: frozenset[str]
    choices: tuple[Any, ...] | None


class RowSchema:
    """A valid schema whose references all lead somewhere in its own folder."""

    def __init__(self, path: Path) -> None:
        from jsonschema_specifications import REGISTRY  # type: ignore[import-untyped]
        from referencing import Registry

        self.path = path
        self.files = [path]
        """Its own file, and those that it refers to."""
        text, contents, validator_class = _read_schema(path)
        # Without a registry of our own, jsonschema would download what it doesn't know.
        registry = REGISTRY.combine(Registry(retrieve=cache(self._neighbour)))  # type: ignore[call-arg]
        self._validator = validator_class(contents, registry=registry)
        resource = _resource(contents)
        resolver = registry.resolver_with_root(resource)
        with self._blaming_the_schema():
            if faults := list(self._reference_faults(text, resource, resolver, set())):
                raise InvalidFilesError(faults)
            parts = list(_parts(contents, resolver))
            self.columns = _columns(parts)
        types = _column(parts).types
        if types and "object" not in types:
            message = 'The schema must describe one row, which is an object. Write `"type": "object"`.'
            raise InvalidFilesError([Fault(path, line_of(text, ["type"]), message)])
        self.required: frozenset[str] = frozenset(_required(contents))
        spellings = [key for key in EXPECTED_KEYS if key in self.columns or key in self.required]
        self._expected_key = spellings[0] if len(spellings) == 1 else None

    @property
    def labels(self) -> tuple[Any, ...] | None:
        choices = (self.columns[key].choices for key in EXPECTED_KEYS if key in self.columns)
        return next((choice for choice in choices if choice), None)

    def respell(self, fields: dict[str, Any]) -> dict[str, Any]:
        """The row with its expected value under the spelling that the schema uses."""
        wanted = self._expected_key
        if wanted is None or wanted in fields or sum(key in fields for key in EXPECTED_KEYS) != 1:
            return fields
        return {wanted if key in EXPECTED_KEYS else key: value for key, value in fields.items()}

    def problems(self, fields: Mapping[str, Any]) -> list[tuple[str, str]]:
        """How a row breaks the schema, as the row's key at fault and a message.

        Until its `expected` is filled in, a row is a draft: only what it has so far is checked.
        """
        with self._blaming_the_schema():
            found = [problem for error in self._validator.iter_errors(fields) for problem in _explain(error)]
        if found and any(is_unfilled(part.get(key)) for part in _with_turns(fields) for key in EXPECTED_KEYS):
            return [(key, text) for key, text in found if key in fields and key not in (*EXPECTED_KEYS, "turns")]
        return found

    def conversation_problems(self, fields: Mapping[str, Any]) -> list[tuple[str, str]]:
        """As `problems`, with what the schema says of `input` and `expected` applied to each turn."""
        of_turns = ("input", *EXPECTED_KEYS)
        found = [problem for problem in self.problems(fields) if problem[0] not in of_turns]
        for index, turn in enumerate(fields["turns"] if isinstance(fields["turns"], list) else ()):
            said = self.respell({key: turn[key] for key in of_turns if key in turn}) if isinstance(turn, dict) else {}
            if said.keys() & self.columns.keys():
                found += [("turns", f"In `turns[{index}]`, {text}") for key, text in self.problems(said) if key in said]
        return found

    @contextmanager
    def _blaming_the_schema(self) -> Iterator[None]:
        try:
            yield
        except InvalidFilesError:
            raise
        except RecursionError:
            raise InvalidFilesError([Fault(self.path, 1, _ENDLESS)]) from None
        except Exception as error:  # a `$ref` can lead to a part that the check of the schema doesn't cover
            message = f"The schema can't be applied: {shorten(' '.join(str(error).split()), 200)}."
            raise InvalidFilesError([Fault(self.path, 1, message)]) from error

    def _neighbour(self, uri: str) -> Resource[Any]:
        path = self.path.parent / unquote(uri)
        if ":" in uri or uri.startswith(("/", "\\")) or not path.is_file():
            raise LookupError(uri)
        self.files.append(path)
        return _resource(_read_schema(path)[1])

    def _reference_faults(self, text: str, resource: Resource[Any], resolver: Any, seen: set[int]) -> Iterator[Fault]:
        from referencing.exceptions import Unresolvable

        contents = resource.contents
        if not isinstance(contents, dict) or id(contents) in seen:
            return
        seen.add(id(contents))
        if isinstance(reference := contents.get("$ref"), str):
            try:
                target = resolver.lookup(reference)
            except (Unresolvable, ValueError) as error:
                yield from _faults_behind(error) or [self._unresolved(text, reference)]
            else:
                if _leads_back(target.contents, target.resolver, contents, set()):
                    raise InvalidFilesError([Fault(self.path, 1, _ENDLESS)])
                if isinstance(target.contents, dict):
                    yield from self._reference_faults(text, _resource(target.contents), target.resolver, seen)
        for part in resource.subresources():
            yield from self._reference_faults(text, part, resolver.in_subresource(part), seen)

    def _unresolved(self, text: str, reference: str) -> Fault:
        line = text.count("\n", 0, max(text.find(f'"{reference}"'), 0)) + 1
        advice = "Nothing is fetched from the network: point it into `$defs`, or at a file beside the schema."
        return Fault(self.path, line, f"The reference {show(reference)} leads nowhere. {advice}")


def _with_turns(fields: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    turns = fields.get("turns")
    return [fields, *(turn for turn in (turns if isinstance(turns, list) else ()) if isinstance(turn, dict))]


def _read_schema(path: Path) -> tuple[str, Any, Any]:
    from jsonschema import Draft202012Validator, validators
    from jsonschema.exceptions import best_match

    text = read_text(path, MAX_SCHEMA_BYTES)
    try:
        contents = parse_json(text)
    except JsonError as error:
        raise InvalidFilesError([Fault(path, error.line, error.message)]) from None
    if not isinstance(contents, dict | bool):
        raise InvalidFilesError([Fault(path, 1, f"The schema is {show(contents)}. Write a JSON Schema object.")])
    kind: Any = Draft202012Validator
    if isinstance(contents, dict) and isinstance(contents.get("$schema"), str):
        kind = validators.validator_for(contents, default=kind)
    faults: dict[Fault, None] = {}
    for found in kind(kind.META_SCHEMA, format_checker=kind.FORMAT_CHECKER).iter_errors(contents):
        for _, message in _explain(best_match([found])):
            faults[Fault(path, line_of(text, found.absolute_path), f"The schema is invalid: {message}")] = None
    if faults:
        raise InvalidFilesError(faults)
    return text, contents, kind


def _resource(contents: Any) -> Resource[Any]:
    from referencing import Resource
    from referencing.jsonschema import DRAFT202012

    return Resource.from_contents(contents, default_specification=DRAFT202012)


def _faults_behind(error: BaseException | None) -> tuple[Fault, ...]:
    """The faults of a neighbouring schema, which `referencing` wraps in errors of its own."""
    while error is not None and not isinstance(error, InvalidFilesError):
        error = error.__cause__ or error.__context__
    return error.faults if error else ()


def _leads_back(schema: Any, resolver: Any, start: Any, seen: set[int]) -> bool:
    """Whether checking a value against `schema` comes to `start` again with that same value.

    Waiting for a RecursionError won't do: it may strike inside the validator's native code, which then panics.
    """
    from referencing.exceptions import Unresolvable

    if schema is start or not isinstance(schema, dict) or id(schema) in seen:
        return schema is start
    seen.add(id(schema))
    resolver = resolver.in_subresource(_resource(schema))
    nested = [schema.get(keyword) for keyword in ("not", "if", "then", "else")]
    for keyword in ("allOf", "anyOf", "oneOf", "dependentSchemas"):
        parts = schema.get(keyword)
        nested += parts.values() if isinstance(parts, dict) else parts if isinstance(parts, list) else ()
    with suppress(Unresolvable, ValueError):
        target = resolver.lookup(schema["$ref"]) if isinstance(schema.get("$ref"), str) else None
        if target and _leads_back(target.contents, target.resolver, start, seen):
            return True
    return any(_leads_back(part, resolver, start, seen) for part in nested)


def _required(schema: Any) -> list[str]:
    required = schema.get("required") if isinstance(schema, dict) else None
    return required if isinstance(required, list) else []


def _parts(schema: Any, resolver: Any) -> Iterator[tuple[dict[str, Any], Any]]:
    """A schema and all that it refers to or combines, each with the resolver for its references."""
    if not isinstance(schema, dict):
        return
    resolver = resolver.in_subresource(_resource(schema))
    yield schema, resolver
    if "$ref" in schema:
        target = resolver.lookup(schema["$ref"])
        yield from _parts(target.contents, target.resolver)
    for keyword in ("allOf", "anyOf", "oneOf"):
        for part in schema.get(keyword, ()):
            yield from _parts(part, resolver)


def _columns(parts: list[tuple[dict[str, Any], Any]]) -> dict[str, Column]:
    by_key: dict[str, list[tuple[dict[str, Any], Any]]] = {}
    for schema, resolver in parts:
        for key, value in schema.get("properties", {}).items():
            by_key.setdefault(key, []).extend(_parts(value, resolver))
    return {key: _column(found) for key, found in by_key.items()}


def _column(parts: list[tuple[dict[str, Any], Any]]) -> Column:
    types: set[str] = set()
    choices: list[Any] = []
    for schema, _ in parts:
        declared = schema.get("type", [])
        types.update(kind for kind in ([declared] if isinstance(declared, str) else declared) if isinstance(kind, str))
        choices += schema.get("enum", [schema["const"]] if "const" in schema else [])
    # A choice among constants and free values, such as "none" or any text, is no set of labels.
    free = [
        branch.get("type")
        for schema, _ in parts
        for branch in (*schema.get("anyOf", ()), *schema.get("oneOf", ()))
        if isinstance(branch, dict) and branch.get("type") != "null" and not branch.keys() & {"enum", "const", "$ref"}
    ]
    if None in free and "type" not in parts[0][0]:
        return Column(frozenset(), None)
    distinct = {(json_type(choice), repr(choice)): choice for choice in choices}
    listed = tuple(distinct.values()) if choices and not any(free) else None
    return Column(frozenset(types | {kind for kind, _ in distinct}), listed)


def _explain(error: ValidationError) -> Iterator[tuple[str, str]]:
    steps = list(error.absolute_path)
    key = str(steps[0]) if steps else ""
    where = f"`{shorten(show_path(steps))}`" if steps else "The row"
    value: Any = error.instance
    rule: Any = error.validator_value
    schema: Any = error.schema
    if error.validator == "required" and isinstance(rule, list):
        for name in rule:
            if name not in value:
                yield key or name, f"{where} has no `{name}`, which the schema requires."
    elif error.validator == "additionalProperties" and "patternProperties" not in schema:
        known = schema.get("properties", {})
        for name in value:
            if name not in known:
                hint = did_you_mean(name, known)
                yield key or name, f"{where} has the key {show(name)}, which the schema doesn't allow.{hint}"
    elif error.validator == "anyOf" and (listed := _enum_errors(error)):
        yield from _explain(listed[0])
    elif error.validator == "enum":
        hint = (
            did_you_mean(value, (choice for choice in rule if isinstance(choice, str)))
            if isinstance(value, str)
            else ""
        )
        yield key, f"{where} is {show(value)}, which is not one of {show(rule, 200)}.{hint}"
    elif error.validator == "type":
        wanted = rule if isinstance(rule, str) else " or ".join(map(str, rule))
        yield key, f"{where} is {show(value)} ({json_type(value)}), but must be of type {wanted}."
    else:
        message = shorten(error.message.replace(repr(value), show(value), 1), 300)
        yield key, f"{where} breaks the rule `{error.validator or 'false'}`: {message}."


def _enum_errors(error: ValidationError) -> list[ValidationError]:
    return [cause for cause in error.context or () if cause.validator == "enum" and not cause.relative_path]
