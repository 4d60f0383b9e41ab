/**
 * Each item's unit direction, as a column. An item on m dimensions takes m - 1 coordinates, which
 * turn it away from the diagonal between them. Its loadings can have any signs with a positive sum.
 */
matrix item_directions(vector x, data array[,] int loads) {
  matrix[size(loads[1]), size(loads)] unit = to_matrix(loads)';
  int used = 0;
  for (k in 1 : size(loads)) {
    int m = sum(loads[k]);
    if (m > 1) {
      vector[m - 1] turn = segment(x, used + 1, m - 1);
      vector[m] along = (inv_sqrt(m) + sum_to_zero_constrain(turn)) / sqrt(1 + dot_self(turn));
      int done = 0;
      for (i in 1 : rows(unit)) {
        if (loads[k, i]) {
          done += 1;
          unit[i, k] = along[done];
        }
      }
      used += m - 1;
    }
  }
  return unit;
}

/**
 * The Cholesky factor of a correlation matrix, from the normal scores of its partial correlations,
 * row by row. Unlike Stan's own transform, this leaves a correlation near 1 without a long tail.
 */
matrix correlation_factor(vector x, data int n) {
  matrix[n, n] factor = rep_matrix(0, n, n);
  int used = 0;
  for (i in 1 : n) {
    real left = 1;
    for (j in 1 : i - 1) {
      real w = x[used + j] / sqrt2();
      factor[i, j] = left * erf(w);
      left *= sqrt(erfc(w) * erfc(-w));
    }
    factor[i, i] = left;
    used += i - 1;
  }
  return factor;
}

// The log density of those scores under LKJ(shape), which makes partial correlations beta.
real correlation_density(vector x, data int n, data real shape) {
  real density = -0.5 * dot_self(x);
  int used = 0;
  for (i in 2 : n) {
    for (j in 1 : i - 1) {
      real w = x[used + j] / sqrt2();
      density += (shape - 1 + 0.5 * (n - 1 - j)) * log(erfc(w) * erfc(-w));
    }
    used += i - 1;
  }
  return density;
}
