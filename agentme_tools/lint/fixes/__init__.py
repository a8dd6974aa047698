"""Fixes and renames. Every edit is planned in memory and checked there; `write_plans` then writes all or nothing."""

from agentme_tools.lint.fixes.fixing import plan_chosen_fixes, plan_fixes
from agentme_tools.lint.fixes.plan import Plan, write_plans
from agentme_tools.lint.fixes.renaming import plan_rename, plan_rename_of

__all__ = ["Plan", "plan_chosen_fixes", "plan_fixes", "plan_rename", "plan_rename_of", "write_plans"]
