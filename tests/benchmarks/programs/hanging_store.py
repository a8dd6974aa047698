"""hanging_store.py COUNT: prints the threads and descriptors that the process has after COUNT blocks, as JSON."""

import json
import os
import socket
import sys
import threading

import psutil

from agentme_tools import log_verdict, workflow_run

silent = socket.create_server(("127.0.0.1", 0), backlog=1024)  # takes connections, and never answers
os.environ["MLFLOW_TRACKING_URI"] = f"http://127.0.0.1:{silent.getsockname()[1]}"
for _ in range(int(sys.argv[1])):
    with workflow_run("review_workflow"):
        log_verdict("evaluate_draft", {"verdict": "OK", "findings": []})
print(json.dumps({"threads": threading.active_count(), "descriptors": psutil.Process().num_fds()}))
