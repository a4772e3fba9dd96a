"""Orders from a hospital's system and results for it, as HL7 v2 files."""
