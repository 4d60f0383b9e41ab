/**
 * The log likelihood with several abilities integrated out, by expectation propagation. The body is
 * in kernels/marginal_dimensions.hpp; marginal_table.stan describes the first eight arguments.
 *
 * A *site* is a set of items whose answers depend on one projection of the abilities.
 *
 * @param grid  evenly spaced values of a projection, a multiple of eight in number
 * @param axes  dimensions by sites: each site's projection
 * @param means  a column per dimension: each group's mean, then each predictor's coefficient
 * @param covariances  every group's matrix, side by side
 * @param group  of each pattern, from 0
 * @param predictors  a column per pattern
 * @param n_answers  for each pattern in turn, on each site
 * @param answers  in that order, as rows among every item's categories in turn, from 0
 */
real marginal_dimensions(data int response, data array[] real constants, vector a, vector d,
                         vector extras, data array[] int first_extra,
                         data array[] int n_categories, data vector grid, matrix axes, matrix means,
                         matrix covariances, data array[] int group, data matrix predictors,
                         data array[] int n_answers, data array[] int answers, data vector count);
