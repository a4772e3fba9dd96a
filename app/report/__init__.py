"""Charts and pages, drawn once for screen, PDF and printer."""
