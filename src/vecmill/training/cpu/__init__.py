"""The CPU back end: compiled tiles on Python threads."""
