/**
 * marginal_items and marginal_table (marginal_table.stan), with each passage's factor integrated
 * out first. The items are the curves of data/passages.stan, which also describes parts, joins and
 * node_weight. The bodies are in kernels/marginal_passages.hpp.
 */
real marginal_passages(data int response, data array[] real constants, vector a, vector d,
                       vector extras, data array[] int first_extra, data array[] int n_categories,
                       data array[,] int parts, data array[] int joins, data vector node_weight,
                       data vector grid, matrix log_weight, vector tilt,
                       data array[] int row_pairs, data array[] int n_rows,
                       data array[] int pattern_rows, data vector count);

real marginal_passage_table(matrix table, data array[] int n_categories, data array[,] int parts,
                            data array[] int joins, data vector node_weight, data vector grid,
                            matrix log_weight, vector tilt, data array[] int row_pairs,
                            data array[] int n_rows, data array[] int pattern_rows,
                            data vector count);
