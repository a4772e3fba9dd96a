"""Cases, profiles and history in SQLite."""
