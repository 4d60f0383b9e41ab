// Every one-dimensional model, with ability integrated out. docs/performance.md explains the
// coordinates; plain/ has the same models written in the usual way.
functions {
  #include functions/precondition.stan
  #include functions/scale_prior.stan
  #include functions/inverse_wishart.stan
  #include functions/item_population.stan
  #include functions/place_items.stan
  #include functions/conjugate_items.stan
  #include functions/extras.stan
  #include functions/resolvable.stan
  #include functions/response/log_weights.stan
  #include functions/item_table.stan
  #include functions/marginal_2pl.stan
  #include functions/marginal_table.stan
}
data {
  int<lower=1> n_items;
  array[n_items] int<lower=2> n_categories;
  int<lower=0> response; // 0 for the 2PL's own kernel
  int<lower=0> n_constants;
  array[n_constants] real constants;
  vector<lower=0>[n_items] n_right;
  #include data/patterns.stan
  #include data/item_prior.stan
  #include data/extras.stan
  #include data/preconditioner.stan
  int<lower=4> n_points;
  vector[n_points] grid;
  matrix[n_points, 1] log_weight;
}
transformed data {
  int all_extras = sum(n_extras);
  array[n_items] int first_extra = cumulative_sum(append_array({1}, n_extras[ : n_items - 1]));
  vector[0] tilt;
}
parameters {
  vector[n_free] z;
}
transformed parameters {
  vector[n_items] a;
  vector[n_items] b;
  vector[all_extras] extras;
  vector[5] population; // mu_a, mu_b, tau_a, tau_b, rho
  real log_prior; // of z
  {
    // Places: log a and b for each item, their population, the extras.
    vector[n_places] x = append_row(precondition(z, centre, scale, directions, stretches), 0)[coordinate];
    vector[7] shared = to_vector(item_population(to_array_1d(segment(x, 2 * n_items + 1, 5)),
                                   n_items, learnt, mu_mean, mu_sd, tau_fixed, tau_family,
                                   tau_numbers, lkj_shape, wishart, mu_guess, mu_variance,
                                   tau_noise));
    vector[2 * n_items + 1] items = place_items(x, shared, evidence, link_variance);
    a = head(items, n_items);
    b = segment(items, n_items + 1, n_items);
    population = head(shared, 5);
    log_prior = shared[7] + items[2 * n_items + 1];
    if (conjugate[2] > 0) {
      log_prior += conjugate_items(a, b, conjugate, mu_mean, tau_fixed);
    }
    if (all_extras) {
      vector[all_extras] free = extra_offset
        + csr_matrix_times_vector(all_extras, all_extras + 2 * n_items, extra_map,
            extra_map_columns, extra_map_starts,
            append_row(segment(x, 2 * n_items + 6, all_extras), append_row(log(a), b)));
      extras = constrain_extras(free, extra_family);
      log_prior += extras_density(free, extra_family, extra_numbers);
    }
  }
}
model {
  vector[n_items] slope = resolvable(a, (grid[2] - grid[1]) * sqrt(2.9 / link_variance));
  target += log_prior;
  if (response == 0) {
    vector[n_items] intercept = -slope .* b;
    target += dot_product(n_right, intercept)
              + marginal_2pl(slope, intercept, grid, log_weight, tilt, forms, form_items, codes,
                             n_skips, skips, count);
  } else {
    target += marginal_table(item_table(response, constants, slope, b, extras, first_extra,
                                        n_extras, n_categories, grid),
                             n_categories, grid, log_weight, tilt, forms, form_items, codes, count);
  }
}
