"""Abstract evaluation: following a module's facts with values that may be unknown. No checked code is ever run.

Imports and calls are `Deferred` until something needs their value, so only the files that matter are parsed.
"""
