"""Every budget of evaluation and of what is derived from it. They count steps, not time, and hold for one query."""

# Work. Where one of these runs out, `Context.cut_off` notes the place, which is then listed as unresolved.
STEPS_PER_RUN = 400_000
STEPS_PER_TRACE = 20_000
"""For a callback's body, and again for each call in it whose result is asked for later."""
STEPS_PER_INVOKER = 4_000
"""For a function that is entered only to see how it runs a library's object."""
STEPS_PER_SURVEY = 10_000
"""For a function that is looked at for its calls of libraries. Past it, these are unknown."""
OVERDRAFT = 6_000
"""Once the steps are spent no call is entered; after this many more, no loop or alternative is followed either."""
STEPS_PER_ROUND = 15
"""What one round of a loop costs, besides its body."""
CALL_DEPTH = 32
CALLS_PER_TRACE = 3_000
USES_PER_RUN = 100_000
"""It keeps the largest file within 1 GB of memory."""
IMPORT_DEPTH = 40

# Size. A value past one of these is a `CutOff`, which is listed where a name or a return needs it.
HELPER_DEPTH = 4
"""Calls in a row through functions that build nothing, outside a callback."""
RESOLVING_DEPTH = 100
OPTIONS = 200
COMBINATIONS = 48
ITEMS = 50_000
TEXT_LENGTH = 100_000
ENTRY_NESTING = 3
"""Functions within functions that are entered though nothing calls them."""
CALLER_ROUNDS = 3
"""How far up the callers are asked for a name; one that is still unknown then is listed."""

# Precision. Past these, values are summed up in a coarser one and nothing is left out.
VAGUE_OPTIONS = 3
NAME_LENGTH = 80
"""A longer text is prose, and counts as vague."""
ROUNDS_IN_TRACE = 8
"""A longer loop in a callback is followed once, with all its items as alternatives."""

# Evidence for the conventions. Past these the answer is "unknown", and the rule says nothing.
FILES_PER_ACTIVITY = 4
VALUES_HELD = 500
VERDICT_DEPTH = 4
CHAIN_LINKS = 12
