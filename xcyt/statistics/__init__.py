"""A case as 30 statistics, from measured nuclei or from a table, and the Wisconsin cohorts."""
