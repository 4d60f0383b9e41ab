/**
 * Any response model's log likelihood with ability integrated out. The bodies are in
 * kernels/marginal_table.hpp; marginal_sufficient.stan describes the arguments not listed here.
 *
 * @param table  grid points by every item's categories in turn: log probabilities, where each
 *               item's may be off by a constant at each point
 */
real marginal_table(matrix table, data array[] int n_categories, data vector grid,
                    matrix log_weight, vector tilt, data array[] int row_pairs,
                    data array[] int n_rows, data array[] int pattern_rows, data vector count);

/**
 * The same, several times faster, for the first three models of response/log_weights.stan with the
 * logit link.
 */
real marginal_items(data int response, data array[] real constants, vector a, vector d,
                    vector extras, data array[] int first_extra, data array[] int n_categories,
                    data vector grid, matrix log_weight, vector tilt, data array[] int row_pairs,
                    data array[] int n_rows, data array[] int pattern_rows, data vector count);
