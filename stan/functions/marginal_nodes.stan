/**
 * The multidimensional log likelihood with abilities integrated out, less the sum of log(1 - c)
 * over wrong answers. The body is in kernels/marginal_nodes.hpp.
 *
 * @param items  a column per item: its slopes on uncorrelated abilities, its intercept, its guessing
 * @param n_nodes  per pattern; a multiple of eight
 * @param nodes  for each pattern, its nodes' first coordinates, their second... and their log weights
 * @param cells  each pattern's answers in turn, as 2 * item + score, with items from 0
 */
real marginal_nodes(matrix items, data int n_nodes, data vector nodes, data array[] int cells,
                    data array[] int n_cells, data vector count);
