/**
 * Any response model's log likelihood with ability integrated out. The body is in
 * kernels/marginal_table.hpp; marginal_2pl.stan describes the arguments not listed here.
 *
 * @param table  grid points by every item's categories in turn: log probabilities, where each
 *               item's may be off by a constant at each point
 */
real marginal_table(matrix table, data array[] int n_categories, data vector grid,
                    matrix log_weight, vector tilt, data array[,] int forms,
                    data array[] int form_items, data array[] int codes, data vector count);
