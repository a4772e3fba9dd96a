"""The worklist, sign-off, history and care of the archive."""
