// Each kernel beside the same thing written plainly, for comparison through log_prob.
functions {
  #include functions/marginal_2pl.stan
  #include functions/marginal_table.stan
  #include functions/place_items.stan
}
data {
  int<lower=1, upper=3> kernel; // marginal_2pl, marginal_table, place_items
  int<lower=0, upper=1> plain;
  int n_items;
  array[n_items] int n_categories;
  #include data/patterns.stan
  array[size(n_skips), n_items] int y; // the same patterns unpacked, with -1 for missing
  array[size(n_skips)] int group;
  int n_points;
  vector[n_points] grid;
  int n_tilts;
  matrix[n_items, 6] evidence;
  vector[2 * n_items + 1] mixture; // turns place_items' results into one number
}
parameters {
  vector[n_items] a;
  vector[n_items] d;
  matrix[n_points, kernel == 2 ? sum(n_categories) : 0] table;
  matrix[n_points, max(group)] log_weight;
  vector[n_tilts] tilt;
  vector[6] population;
}
model {
  if (kernel == 3 && !plain) {
    target += dot_product(mixture, place_items(append_row(a, d), population, evidence, 2.9));
  } else if (kernel == 3) {
    real link = population[5] * population[4];
    real rest = population[6] * population[4];
    for (k in 1 : n_items) {
      row_vector[6] e = evidence[k];
      real hint = 1 / (rest ^ 2 + e[4]);
      real precision_a = 1 + link ^ 2 * hint + population[3] ^ 2 * e[2];
      real alpha = (link * hint * (e[3] - population[2]) + population[3] * e[2] * (e[1] - population[1]))
                   / precision_a + a[k] / sqrt(precision_a);
      real slope = exp(population[1] + population[3] * alpha);
      real r = slope / sqrt(1 + slope ^ 2 / 2.9);
      real expected = population[2] + link * alpha;
      real precision_b = 1 + (rest * r) ^ 2 * e[6];
      real beta = rest * r * e[6] * (e[5] - r * expected) / precision_b + d[k] / sqrt(precision_b);
      target += mixture[k] * slope + mixture[n_items + k] * (expected + rest * beta)
                - mixture[2 * n_items + 1] * (log(precision_a * precision_b) + alpha ^ 2 + beta ^ 2) / 2;
    }
  } else if (plain) {
    for (j in 1 : size(y)) {
      vector[n_points] joint = log_weight[ : , group[j]] + (n_tilts ? tilt[j] : 0) * grid;
      int first = 0;
      for (k in 1 : n_items) {
        for (q in 1 : (y[j, k] >= 0 ? n_points : 0)) {
          if (kernel == 1) {
            joint[q] += log_inv_logit((2 * y[j, k] - 1) * (a[k] * grid[q] + d[k]));
          } else {
            joint[q] += log_softmax(table[q, first + 1 : first + n_categories[k]]')[y[j, k] + 1];
          }
        }
        first += n_categories[k];
      }
      target += count[j] * log_sum_exp(joint);
    }
  } else if (kernel == 1) {
    for (j in 1 : size(y)) {
      for (k in 1 : n_items) {
        target += count[j] * (y[j, k] == 1) * d[k];
      }
    }
    target += marginal_2pl(a, d, grid, log_weight, tilt, forms, form_items, codes, n_skips, skips, count);
  } else {
    target += marginal_table(table, n_categories, grid, log_weight, tilt, forms, form_items, codes, count);
  }
}
