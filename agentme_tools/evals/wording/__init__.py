"""Values and tables as text, shared by the reports, the history and comparisons."""
