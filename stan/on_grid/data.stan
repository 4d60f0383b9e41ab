// The items, the persons, the sampler's coordinates and the grid of abilities.
int<lower=1> n_items;
array[n_items] int<lower=2> n_categories;
int<lower=1> response;
int<lower=0, upper=1> has_kernel; // marginal_items knows this response model
int<lower=0> n_constants;
array[n_constants] real constants;
int<lower=0, upper=1> common_slope;
#include data/patterns.stan
#include data/item_prior.stan
#include data/item_features.stan
#include data/extras.stan
#include data/bank.stan
#include data/population.stan
#include data/shape.stan
#include data/dif.stan
#include data/preconditioner.stan
int<lower=4> n_points;
vector[n_points] grid;
