/**
 * Grid points by groups: the log mass of abilities that are not normal. Each column sums to 1 on
 * the grid. The body is in kernels/shaped_weights.hpp.
 *
 * @param family  as in data/shape.stan
 * @param shape  each group's values in turn
 */
matrix shaped_weights(data int family, vector shape, vector group_mean, vector group_sd,
                      data vector grid);
