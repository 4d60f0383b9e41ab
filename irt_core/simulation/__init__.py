"""Responses with known truth."""

from irt_core.simulation.design import Generator, Simulation, simulate

__all__ = ["Generator", "Simulation", "simulate"]
