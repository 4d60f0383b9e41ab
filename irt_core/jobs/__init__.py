"""Fits and compiles in worker processes, which can be watched and stopped."""
