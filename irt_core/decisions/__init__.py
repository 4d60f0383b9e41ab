"""From a fit to a decision: pass marks and short forms, judged on the posterior."""
