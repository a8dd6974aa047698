"""Code actions and renames: the edits that `--fix` and `agentme rename` would make."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from lsprotocol import types

from agentme_tools.editor.diagnostics import SOURCE, diagnostic_of
from agentme_tools.editor.positions import Positions
from agentme_tools.editor.workspace import OpenProject, Workspace, decoded
from agentme_tools.errors import AgentmeError
from agentme_tools.files.text import Place
from agentme_tools.lint.filters.comments import ignoring_edit
from agentme_tools.lint.finding import EditFix, Finding, Fix, RenameNode
from agentme_tools.lint.fixes import Plan, plan_chosen_fixes, plan_rename_of
from agentme_tools.workflow.analysis.symbols import Occurrence

FIX_ALL = f"{types.CodeActionKind.SourceFixAll.value}.{SOURCE}"


class Actions:
    def __init__(self, workspace: Workspace, positions: Positions, tell: Callable[[str], None]) -> None:
        self._workspace, self._positions, self._tell = workspace, positions, tell

    def quick_fixes(self, span: Place, *, can_wait: bool) -> Iterator[types.CodeAction]:
        """For the findings on some lines. With `can_wait`, a rename is planned only when `resolve` is called."""
        project = self._workspace.project_of(span.path)
        first, last = (span.file.line_index(offset) for offset in (span.start, span.end))
        findings = [
            finding
            for finding in project.result.findings
            if (place := finding.place).path == span.path
            if place.file.line_index(place.start) <= last and first <= place.file.line_index(place.end)
        ]
        for finding in findings:
            if finding.fix:
                action = self._action(_title(finding.fix), finding)
                action.is_preferred = finding.fix.safe
                action.data = {"safe": finding.fix.safe, "finding": _identity(finding)}
                with suppress(AgentmeError):  # It is refused, so it isn't offered.
                    if isinstance(finding.fix, EditFix) or not can_wait:
                        action.edit = self._edit(self._plan(project, [finding]).contents)
                    yield action
        for finding in {(finding.rule, finding.place.line): finding for finding in findings}.values():
            if edit := ignoring_edit(finding):
                action = self._action(f"Ignore `{finding.rule}` on this line", finding)
                change = types.TextEdit(self._positions.range(edit.place), edit.text)
                action.edit = types.WorkspaceEdit({self._positions.uri_of(span.path): [change]})
                yield action

    def fix_all(self, path: Path) -> Iterator[types.CodeAction]:
        """The safe edits of one file, as on saving."""
        project = self._workspace.project_of(path)
        own = (finding for finding in project.result.findings if finding.place.path == path)
        with suppress(AgentmeError):
            if safe := [finding for finding in own if isinstance(finding.fix, EditFix) and finding.fix.safe]:
                edit = self._edit(self._plan(project, safe).contents)
                yield types.CodeAction("Apply the safe fixes", FIX_ALL, edit=edit)

    def resolve(self, action: types.CodeAction) -> types.CodeAction:
        if action.edit is None and action.data:
            project = self._workspace.project_of(Path(action.data["finding"][0]))
            findings = [finding for finding in project.result.findings if _identity(finding) == action.data["finding"]]
            if not findings:
                raise AgentmeError("The code has changed since this fix was offered.")
            action.edit = self._edit(self._noted(self._plan(project, findings)))
        return action

    def rename(self, nodes: list[Occurrence], new: str) -> types.WorkspaceEdit:
        project = self._workspace.project_of(nodes[0].place.path)
        workflows = list(dict.fromkeys(node.workflow for node in nodes))
        plan = plan_rename_of(project.result.context, project.overlay, workflows, nodes[0].symbol.name, new)
        return self._edit(self._noted(plan))

    def _action(self, title: str, finding: Finding) -> types.CodeAction:
        return types.CodeAction(title, types.CodeActionKind.QuickFix, [diagnostic_of(finding, self._positions)])

    def _plan(self, project: OpenProject, findings: list[Finding]) -> Plan:
        return plan_chosen_fixes(project.result, project.overlay, findings)

    def _noted(self, plan: Plan) -> Mapping[Path, bytes]:
        if plan.notes:
            self._tell("\n".join(plan.notes))
        return plan.contents

    def _edit(self, contents: Mapping[Path, bytes]) -> types.WorkspaceEdit:
        positions, file = self._positions, self._workspace.file
        texts = {path: decoded(path, content).text for path, content in contents.items()}
        return types.WorkspaceEdit({positions.uri_of(path): positions.edits(file(path), texts[path]) for path in texts})


def _title(fix: Fix) -> str:
    if isinstance(fix, EditFix):
        title = fix.title
    else:
        title = f"Rename {'the node ' if isinstance(fix, RenameNode) else ''}`{fix.old}` to `{fix.new}`"
    return f"{title} ({'safe' if fix.safe else 'unsafe'})"


def _identity(finding: Finding) -> list[str | int]:
    return [str(finding.place.path), finding.place.start, finding.rule, finding.message]
