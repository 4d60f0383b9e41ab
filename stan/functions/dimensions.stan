/**
 * The unit directions of items that are on several dimensions, as columns. An item on m of them
 * takes m - 1 coordinates, which turn it away from the diagonal between them. Its loadings can have
 * any signs with a positive sum.
 */
matrix item_directions(vector x, data array[,] int loads) {
  matrix[size(loads[1]), size(loads)] unit = to_matrix(loads)';
  int used = 0;
  for (k in 1 : size(loads)) {
    int m = sum(loads[k]);
    vector[m - 1] away = segment(x, used + 1, m - 1);
    vector[m] along = (inv_sqrt(m) + sum_to_zero_constrain(away)) / sqrt(1 + dot_self(away));
    int done = 0;
    for (i in 1 : rows(unit)) {
      if (loads[k, i]) {
        done += 1;
        unit[i, k] = along[done];
      }
    }
    used += m - 1;
  }
  return unit;
}

// A column for each dimension: its groups' means, and below them its predictors' coefficients.
matrix stacked_means(vector group_mean, vector coefficients, data int n_dimensions) {
  return append_row(to_matrix(group_mean, rows(group_mean) %/% n_dimensions, n_dimensions),
                    to_matrix(coefficients, rows(coefficients) %/% n_dimensions, n_dimensions));
}
