"""Whether to believe a fit, and which of several. docs/checks.md gives the methods."""
