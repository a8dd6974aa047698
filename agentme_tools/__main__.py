"""`python -m agentme_tools` is the `agentme` command."""

from agentme_tools.cli import main

if __name__ == "__main__":
    main()
