"""An agent's system prompt, in the XML sections that the standard gives it."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from agentme_tools.files.text import Place
from agentme_tools.source.project import Project
from agentme_tools.workflow.analysis.activity import Activity
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.texts import HOLE, text_of
from agentme_tools.workflow.model.workflow import Node

SECTIONS = (
    *("OBJECTIVE", "AGENT_ROLE", "INPUT", "STEPS", "TOOL_GUIDANCE", "GUARDRAILS", "OUTPUT_FORMAT"),
    *("WORKFLOW_CONTEXT", "SYSTEM_CONTEXT"),
)
"""In their order."""

_TAGS = "|".join((*SECTIONS, "ROLE"))
_SECTION = re.compile(rf"(?s)<({_TAGS})>((?:(?!<\1>).)*?)</\1>")
_FIRST_TAG = re.compile(rf"<(?:{_TAGS})>")


class Section(NamedTuple):
    tag: str
    body: str
    start: int
    end: int

    @property
    def name(self) -> str:
        return "AGENT_ROLE" if self.tag == "ROLE" else self.tag


class AgentPrompt:
    def __init__(self, given: Shape, response_format: Shape | None, project: Project, node: Node | None = None) -> None:
        """`given` is one alternative of the prompt."""
        self.node = node
        """The workflow's node that runs the agent, where that is known."""
        self.response_format = response_format if response_format and response_format.constant is not None else None
        if given.is_from("langchain_core", "SystemMessage()") or given.is_from("langchain", "SystemMessage()"):
            given = given.argument(0, "content") or given
        found = text_of(given, project.text_file)
        self.place, self.text, self.holes = found.place, found.content, list(found.inserted)
        if self.text == HOLE and (file := _prompt_file(given, project)):
            self.place, self.text, self.holes = file, file.text, []
        self.text = re.sub(r"\r\n?", "\n", self.text)

    @cached_property
    def sections(self) -> list[Section]:
        return [Section(found[1], found[2], *found.span()) for found in _SECTION.finditer(self.text)]

    @property
    def is_whole(self) -> bool:
        """Whether no unknown piece stands where a section could."""
        return HOLE not in _SECTION.sub("", self.text)

    def section(self, name: str) -> Section | None:
        return next((section for section in self.sections if section.name == name), None)

    def holes_in(self, section: Section) -> list[Shape]:
        return self.holes[self.text.count(HOLE, 0, section.start) : self.text.count(HOLE, 0, section.end)]

    def place_of(self, section: Section) -> Place:
        """Its opening tag, if the prompt is written in one piece."""
        file, start, end = self.place
        found = re.compile(rf"<{section.tag}>").search(file.text, start, end)
        return Place(file, *found.span()) if found else self.place


def prompts_of_node(node: Node, activity: Activity, project: Project) -> Iterator[AgentPrompt]:
    """Those of the agents that a node is, or runs."""
    for made in (use.runnable.origin for use in activity.uses if use.kind in ("deep agent", "other agent")):
        given, answer = made.argument(None, "system_prompt", "prompt"), made.argument(None, "response_format")
        yield from (AgentPrompt(option, answer, project, node) for option in prompt_options(given))


def prompt_options(given: Shape | None) -> list[Shape]:
    return [option for option in given.options if option.constant is not None] if given else []


def _prompt_file(loaded: Shape, project: Project) -> Place | None:
    """The one file with sections, in a `prompts/` near the code, that a call such as `load("review")` names."""
    names = {Path(part.text).stem for part in loaded.ingredients() if part.text and part.text.isprintable()}
    folders = (folder / "prompts" for folder in loaded.place.path.parents if folder.is_relative_to(project.root))
    paths = [
        folder / name for folder in folders for name in sorted(project.listing(folder)) if Path(name).stem in names
    ]
    files = [file for path in paths if path.suffix != ".py" and (file := project.text_file(path))]
    return Place(files[0], 0, len(files[0].text)) if len(files) == 1 and _FIRST_TAG.search(files[0].text) else None
