"""Prompt templates: the variables that they need, and those that are already filled."""

from __future__ import annotations

from dataclasses import dataclass, field

from agentme_tools.files.text import Place
from agentme_tools.workflow.libraries.langchain_core import MESSAGE_CLASSES
from agentme_tools.workflow.model.placeholders import scan
from agentme_tools.workflow.model.shapes import Shape
from agentme_tools.workflow.model.texts import HOLE, ReadFile, Text, file_text, text_of


@dataclass
class Template:
    place: Place
    is_string: bool = False
    """A plain `str`, and no template of LangChain's."""
    texts: list[Text] = field(default_factory=list)
    """Those in the syntax of `str.format`."""
    other_texts: list[Text] = field(default_factory=list)
    """Those in mustache or Jinja."""
    fixed_texts: list[Text] = field(default_factory=list)
    """Those of ready-made messages, in which nothing is filled in."""
    message_lists: dict[str, Place] = field(default_factory=dict)
    """The variables of `MessagesPlaceholder`s."""
    optional: set[str] = field(default_factory=set)
    filled: dict[str, Place] = field(default_factory=dict)
    """What `partial` gave it."""
    has_unknown_messages: bool = False
    has_unknown_values: bool = False

    @property
    def complete(self) -> bool:
        """Whether all of its variables are known."""
        return not self.has_unknown_messages and all(HOLE not in text.content for text in self.texts + self.other_texts)

    @property
    def variables(self) -> dict[str, Place]:
        """Each with the place where it is first written. Those of `other_texts` are left out."""
        found = dict(self.message_lists)
        for text in self.texts:
            for name, start, end in scan(text.content)[0]:
                first, last = text.place_of(start), text.place_of(end - 1)
                is_whole = first and last and first.file is last.file and last.end - first.start == end - start
                found.setdefault(
                    name, Place(first.file, first.start, last.end) if first and last and is_whole else text.place
                )
        return found

    @property
    def needed(self) -> dict[str, Place]:
        """The variables that a call must give."""
        given = self.optional | self.filled.keys()
        return {} if self.has_unknown_values else {name: at for name, at in self.variables.items() if name not in given}


def string_template(shape: Shape, read: ReadFile) -> Template | None:
    """The template that one alternative of a `str` is, if any of its text is known."""
    text = text_of(shape, read)
    return Template(text.place, is_string=True, texts=[text]) if text.content.strip(HOLE) else None


def template_of(shape: Shape, read: ReadFile) -> Template | None:
    """The template of LangChain's that one alternative of a value is."""
    template = Template(shape.place)
    return template if _Reader(template, read).add_template(shape) else None


class _Reader:
    def __init__(self, template: Template, read: ReadFile) -> None:
        self._template, self._read = template, read

    def add_template(self, shape: Shape) -> bool:
        """Take in the texts and values of a template. False if the value isn't one."""
        parent = shape.parent
        if shape.step == "Add" and parent and self.add_template(parent):
            self._add_messages(shape.positional[0], None)
            return True
        if shape.step == "()" and parent and parent.step == "partial" and parent.parent:
            values = {name: shape.argument_place(None, name) or shape.place for name in shape.keywords}
            self._template.filled |= values
            self._template.has_unknown_values |= not shape.complete
            return self.add_template(parent.parent)
        name = shape.name or ""
        if not name.startswith("langchain") or name.count("(") != 1 or not name.endswith("()"):
            return False
        owner, maker = name[:-2].split(".")[-2:] if "." in name else ("", "")
        return self._add_made(shape, *((maker, "") if maker[:1].isupper() else (owner, maker)))

    def _add_made(self, call: Shape, owner: str, method: str) -> bool:
        template = self._template
        syntax = call.argument(None, "template_format", "**")
        if owner == "MessagesPlaceholder":
            optional = call.argument(None, "optional")
            self._add_list(call.argument(0, "variable_name"), is_optional=bool(optional and optional.constant))
        elif owner == "ChatPromptTemplate" and method in ("", "from_messages"):
            self._add_messages(call.argument(0, "messages"), syntax or call.argument(1))
        elif owner in ("PromptTemplate", "ChatPromptTemplate") or owner.endswith("MessagePromptTemplate"):
            if method == "from_file" and (path := call.argument(0, "template_file")):
                return self._add_text(file_text(path, self._read), syntax)
            if inner := call.argument(None, "prompt"):
                return self.add_template(inner)
            if method not in ("", "from_template"):
                return False
            self._add_content(call.argument(0, "template"), syntax or call.argument(1))
        else:
            return False
        values = call.argument(None, "partial_variables")
        if values and values.constant is not None:
            template.filled |= {key.text: key.place for key, _ in values.entries if key.text}
            template.has_unknown_values |= values.kind != "dict" or not values.complete
        template.has_unknown_values |= not call.complete
        return True

    def _add_messages(self, messages: Shape | None, syntax: Shape | None) -> None:
        if messages is None or messages.kind not in ("list", "tuple"):
            self._add_message(messages, syntax)
            return
        for element in messages.elements:
            is_certain = not element.spread and element.shape.guard <= messages.guard
            self._add_message(element.shape if is_certain else None, syntax)

    def _add_message(self, message: Shape | None, syntax: Shape | None) -> None:
        if message is None:
            self._template.has_unknown_messages = True
            return
        pair = [element.shape for element in message.elements] if message.complete else []
        role, content = pair if len(pair) == 2 else (message.get("role"), message.get("content"))
        if role and content:
            if role.text == "placeholder":
                self._add_list(content, is_optional=True)
            else:
                self._add_content(content, syntax)
        elif (message.name or "").removesuffix("()").rpartition(".")[2] in MESSAGE_CLASSES:
            content = message.argument(0, "content")
            self._template.fixed_texts += [text_of(content, self._read)] if content else []
        elif message.text is not None or message.kind == "text":
            self._add_content(message, syntax)
        elif not self.add_template(message):
            self._template.has_unknown_messages = True

    def _add_list(self, name: Shape | None, *, is_optional: bool) -> None:
        if name is None or name.text is None:
            self._template.has_unknown_messages = True
            return
        variable = name.text.strip("{}") if is_optional else name.text
        self._template.message_lists[variable] = name.place
        self._template.optional |= {variable} if is_optional else set()

    def _add_content(self, content: Shape | None, syntax: Shape | None) -> None:
        if content and content.kind == "list":
            for element in content.elements:
                block, image = element.shape, element.shape.get("image_url")
                text = block.get("text") or (image and (image.get("url") or image)) or block
                self._add_content(None if text.kind == "dict" else text, syntax)
        else:
            self._add_text(text_of(content, self._read) if content else None, syntax)

    def _add_text(self, text: Text | None, syntax: Shape | None) -> bool:
        if text is None:
            self._template.has_unknown_messages = True
        else:
            is_plain = syntax is None or syntax.text == "f-string"
            (self._template.texts if is_plain else self._template.other_texts).append(text)
        return True
