// This folder has what unidimensional.stan and testlets.stan share: all but the likelihood.
#include functions/precondition.stan
#include functions/scale_prior.stan
#include functions/inverse_wishart.stan
#include functions/item_population.stan
#include functions/place_items.stan
#include functions/place_loadings.stan
#include functions/place_coefficients.stan
#include functions/fixed_items.stan
#include functions/extras.stan
#include functions/bank_density.stan
#include functions/correlations.stan
#include functions/population/place_effects.stan
#include functions/population/waves.stan
#include functions/resolvable.stan
#include functions/response/log_weights.stan
#include functions/item_table.stan
#include functions/marginal_table.stan
