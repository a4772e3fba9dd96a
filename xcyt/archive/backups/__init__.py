"""Checking the whole archive, backing it up and restoring it."""
