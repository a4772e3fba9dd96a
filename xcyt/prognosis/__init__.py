"""From statistics and surgical findings to a disease-free survival curve."""
