"""Simulation studies: a plan, a runner that stores rows, and criteria computed from those rows."""
