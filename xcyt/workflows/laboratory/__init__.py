"""Setting up, validating and refitting for a laboratory's own microscopes."""
