"""Repeats the figures in docs/evidence."""
