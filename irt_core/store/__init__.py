"""Saved data sets and fits. docs/architecture.md describes the formats."""
