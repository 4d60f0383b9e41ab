"""Draws in, tidy frames out."""
