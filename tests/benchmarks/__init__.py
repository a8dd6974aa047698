"""`make bench`: agentme-tools beside its peers. docs/benchmarks.md gives the method."""
