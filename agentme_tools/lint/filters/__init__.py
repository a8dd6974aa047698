"""What keeps a finding out of a report: the scope, suppressions and the baseline."""
