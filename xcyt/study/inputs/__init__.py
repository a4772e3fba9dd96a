"""Reads a study's tables into labels, patients and features."""
