"""Tidy frames in, Plotly figures out."""
