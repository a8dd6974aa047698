"""What a call of a compiled graph accepts and gives, and what its checkpointers can do."""

OPTION_CHOICES = {
    "stream_mode": ("values", "updates", "messages", "custom", "checkpoints", "tasks", "debug", "tools"),
    "durability": ("sync", "async", "exit"),
}
SNAPSHOT_FIELDS = ("values", "next", "config", "metadata", "created_at", "parent_config", "tasks", "interrupts")
THREAD_KEYS = ("thread_id", "checkpoint_id", "checkpoint_ns")

SYNC_SAVERS = ("SqliteSaver", "PostgresSaver", "ShallowPostgresSaver", "RedisSaver", "ShallowRedisSaver")
"""They have no async methods. Each has a twin whose name starts with `Async`."""

BLOCKING_CALLS = frozenset(
    {"time.sleep", "urllib.request.urlopen", "os.system"}
    | {f"subprocess.{name}" for name in ("run", "call", "check_call", "check_output")}
    | {f"{client}.{verb}" for client in ("requests", "httpx") for verb in "get post put patch delete request".split()}
)
