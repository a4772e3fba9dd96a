"""Writing, checking and wording a report, for its recipient and for the patient."""
