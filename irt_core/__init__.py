"""IRT Workbench."""
