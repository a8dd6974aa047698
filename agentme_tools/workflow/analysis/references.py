"""Whether a module's variable is used anywhere."""

import re

from agentme_tools.source.project import Project
from agentme_tools.workflow.model.body import Definition

_NO_USE = re.compile(r"(?ms)^[ \t]*(?:from [\w.]+ import (?:\(.*?\)|.*?$)|__all__\b.*?[\])])")


def is_used(variable: Definition, project: Project) -> bool:
    """Whether its own file or one that imports it names it, other than in an import or in `__all__`."""
    home, word = variable.place.path, rf"\b{variable.name}\b"
    for path in (home, *project.importers(home, (variable.name,))):
        text = project.shown(path).text
        if re.search(rf"{word} as ", text) or len(re.findall(word, _NO_USE.sub("", text))) > (path == home):
            return True
    return False
