"""Dialogs for profiles, scale, validation and refitting."""
