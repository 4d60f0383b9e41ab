// Sets log_weight, each group's log mass at the grid's points, and each pattern's tilt.
vector[n_groups] spread = resolvable_sd(residual_sd, spacing);
matrix[n_points, n_groups] log_weight;
if (shape_family) {
  log_weight = shaped_weights(shape_family, shape, group_mean, spread, grid);
} else {
  for (g in 1 : n_groups) {
    log_weight[ : , g] = fma(-0.5 / square(spread[g]), square(grid - group_mean[g]),
                             log(spacing / sqrt(2 * pi()) / spread[g]));
  }
}
// Moving a normal's mean by an offset multiplies its density by exp(tilt * ability) and a constant.
// That holds for no other shape, so a model with one has no coefficients.
vector[size(pattern_group)] tilt;
if (n_coefficients) {
  vector[rows(tilt)] moved = csr_matrix_times_vector(rows(tilt), n_coefficients, design,
                                                     design_columns, design_starts, coefficients);
  tilt = moved .* inv_square(spread)[pattern_group];
  target += -dot_product(count .* tilt, 0.5 * moved + group_mean[pattern_group]);
}
