"""Scores from a saved fit: for new persons, for raw scores, and on a reporting scale."""
