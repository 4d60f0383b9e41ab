/**
 * The 2PL's log likelihood with ability integrated out, less the sum of d over right answers.
 * The body is in kernels/marginal_2pl.hpp; data/patterns.stan describes the last six arguments.
 *
 * @param a, d  slopes and intercepts: logit = a * ability + d
 * @param grid  evenly spaced abilities, a multiple of four in number
 * @param log_weight  log of the population's mass at each, with one column per group
 * @param tilt  empty, or for each pattern a number t: its weights are multiplied by
 *              exp(t * ability), which moves the mean of a normal population
 */
real marginal_2pl(vector a, vector d, data vector grid, matrix log_weight, vector tilt,
                  data array[,] int forms, data array[] int form_items, data array[] int codes,
                  data array[] int n_skips, data array[] int skips, data vector count);
