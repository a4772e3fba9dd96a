"""From findings and nuclear size to a disease-free survival curve."""
