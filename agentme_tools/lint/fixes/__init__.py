"""Fixes and renames. Every edit is planned in memory and checked there; `write_plans` then writes all or nothing."""

from agentme_tools.lint.fixes.fixing import plan_fixes
from agentme_tools.lint.fixes.plan import Plan, write_plans
from agentme_tools.lint.fixes.renaming import plan_rename

__all__ = ["Plan", "plan_fixes", "plan_rename", "write_plans"]
