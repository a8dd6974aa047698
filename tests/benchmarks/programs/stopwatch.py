"""stopwatch.py STDOUT STDERR COMMAND...: prints [wall seconds, CPU seconds, peak bytes, exit status].

A process of its own, because a child's peak memory starts from its parent's, and this parent is tiny.
"""

import os
import sys
import time

output, errors, *command = sys.argv[1:]
flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
streams = [(os.POSIX_SPAWN_OPEN, 1, output, flags, 0o644), (os.POSIX_SPAWN_OPEN, 2, errors, flags, 0o644)]
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ, file_actions=streams), 0)
wall = time.perf_counter() - started
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print([wall, usage.ru_utime + usage.ru_stime, peak, os.waitstatus_to_exitcode(status)])
