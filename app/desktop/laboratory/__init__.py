"""Profile set-up, validation and refitting."""
