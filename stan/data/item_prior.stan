// The prior of (log a, b), from irt_core/models/stan_data.py. Pairs are for log a, then b.
array[5] int<lower=0, upper=1> learnt; // which of mu_a, mu_b, tau_a, tau_b and rho are estimated
vector[2] mu_mean; // the value of a mu that is not estimated
vector<lower=0>[2] mu_sd;
vector<lower=0>[2] tau_fixed; // the value of a tau that is not estimated; 0 for a common slope
array[2] int tau_family;
array[2, 2] real tau_numbers;
real lkj_shape;
array[3] real wishart; // used, in place of the three above, if its first number is not 0
array[4] real conjugate; // likewise, in place of everything above

// A normal approximation of the likelihood, from irt_core/fitting/approximation.py. It shapes the
// sampler's coordinates and has no effect on the posterior.
matrix[n_items, 6] evidence;
real<lower=0> link_variance;
vector[2] mu_guess;
vector<lower=0>[2] mu_variance;
vector<lower=0>[2] tau_noise;
