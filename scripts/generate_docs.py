"""Write `docs/rules.md` from the rules. Run it after adding or rewording one."""

from pathlib import Path

from agentme_tools.lint.manual import rules_page

if __name__ == "__main__":
    (Path(__file__).parents[1] / "docs" / "rules.md").write_bytes(rules_page().encode())
