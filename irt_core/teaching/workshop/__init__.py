"""Seven short lessons, each with a goal, a prediction, an experiment and a check."""
