// The prior of (log a, b), from irt_core/models/stan_data.py. Pairs are for log a, then b.
int<lower=0, upper=2> pooling; // none, LKJ, inverse-Wishart
vector[2] mu_mean; // with no pooling, the mean and SD of each item's own prior
vector<lower=0>[2] mu_sd;
array[2] int tau_family;
array[2, 2] real tau_numbers;
real lkj_shape;
array[3] real wishart;

// A normal approximation of the likelihood, from irt_core/fitting/approximation.py. It shapes the
// sampler's coordinates and has no effect on the posterior.
matrix[n_items, 6] evidence;
vector[2] mu_guess;
vector<lower=0>[2] mu_variance;
vector<lower=0>[2] tau_noise;
