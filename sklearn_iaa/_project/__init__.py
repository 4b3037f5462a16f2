"""A project: its votes, its labels, the review sheet and the report."""
