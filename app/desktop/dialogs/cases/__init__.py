"""Dialogs about a case: details, sign-off, follow-up, history, backup and erasure."""
