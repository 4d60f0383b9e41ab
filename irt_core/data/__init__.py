"""Read, check, score and simulate responses."""
