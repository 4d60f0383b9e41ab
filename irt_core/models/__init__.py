"""Immutable descriptions of a model and its priors."""
