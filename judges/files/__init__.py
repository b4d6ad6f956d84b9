"""Items and verdicts in files, and the judging of a file."""
