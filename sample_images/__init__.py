"""Synthetic fields to try the workstation on."""
