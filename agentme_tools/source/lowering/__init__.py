"""From a libcst tree to the records of `syntax`. The only code that recovery runs with libcst loaded."""
