"""The stages of a run, one module each. `runner.run_eval` lists them in order."""
