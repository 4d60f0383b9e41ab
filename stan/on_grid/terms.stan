// Adds the prior, and sets what a likelihood takes: slope, intercept, log_weight and tilt.
#include parts/cells.stan
vector[2 * n_cells] resolved = resolvable(slope, intercept, spacing * sqrt(2.9 / link_variance));
slope = head(resolved, n_cells);
intercept = tail(resolved, n_cells);
#include parts/ability_weights.stan
target += log_prior;
