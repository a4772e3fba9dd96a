"""Setting up, checking and refitting for one laboratory's microscope."""
