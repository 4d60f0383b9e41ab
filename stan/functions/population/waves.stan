/**
 * Splits abilities over waves into shared factors, which are sampled, and an independent residual
 * in each wave, which is integrated out.
 *
 * @param structure  1 unstructured, 2 uniform (one correlation), 3 Hankel (one covariance)
 * @param spread  each wave's SD; for Hankel, the first's, then the ratios of residual SDs to its
 * @param x  coordinates of the correlations
 * @return waves by factors: the loadings, and the residual SDs in one more column
 */
matrix wave_factors(data int structure, vector spread, vector x) {
  int n = rows(spread);
  if (structure == 1) {
    matrix[n, n] factor = correlation_factor(x, n);
    // Smooth, and below the smallest eigenvalue, so that what is left is positive definite.
    real residual = inv(sum(square(mdivide_left_tri_low(factor, identity_matrix(n)))));
    matrix[n, n] shared = add_diag(multiply_lower_tri_self_transpose(factor), -residual);
    return diag_pre_multiply(spread,
                             append_col(cholesky_decompose(shared), rep_vector(sqrt(residual), n)));
  }
  real loading = sqrt(0.5 * erfc(-x[1] / sqrt2()));
  real residual = sqrt(0.5 * erfc(x[1] / sqrt2()));
  if (structure == 2) {
    return spread * [loading, residual];
  }
  return spread[1] * append_col(rep_vector(loading, n), residual * append_row(1, spread[2 : ]));
}

// The log prior density of x. A single correlation is positive, with LKJ's density there.
real wave_density(data int structure, vector x, data int n_waves, data real shape) {
  if (structure == 1) {
    return correlation_density(x, n_waves, shape);
  }
  return -0.5 * square(x[1]) + (shape - 1) * log1m(square(0.5 * erfc(-x[1] / sqrt2())));
}
