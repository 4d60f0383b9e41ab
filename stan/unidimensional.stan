// The 2PL with ability integrated out, under any item prior. docs/performance.md explains the
// coordinates; plain/ has the same models written in the usual way.
functions {
  #include functions/precondition.stan
  #include functions/scale_prior.stan
  #include functions/inverse_wishart.stan
  #include functions/item_population.stan
  #include functions/place_items.stan
  #include functions/resolvable.stan
  #include functions/marginal_2pl.stan
}
data {
  int<lower=1> n_items;
  #include data/patterns.stan
  #include data/item_prior.stan
  #include data/preconditioner.stan
  int<lower=4> n_points;
  vector[n_points] grid;
  vector[n_points] log_weight;
}
parameters {
  vector[n_free] z;
}
transformed parameters {
  vector[n_items] a;
  vector[n_items] b;
  vector[5] population; // mu_a, mu_b, tau_a, tau_b, rho
  real log_prior; // of z
  {
    vector[n_free] x = precondition(z, centre, scale, directions, stretches);
    vector[7] shared;
    if (pooling) {
      shared = to_vector(item_population(to_array_1d(segment(x, 2 * n_items + 1, 5)), n_items,
                                         pooling, mu_mean, mu_sd, tau_family, tau_numbers,
                                         lkj_shape, wishart, mu_guess, mu_variance, tau_noise));
    } else {
      shared = [mu_mean[1], mu_mean[2], mu_sd[1], mu_sd[2], 0, 1, 0]';
    }
    vector[2 * n_items + 1] items = place_items(x, shared, evidence);
    a = head(items, n_items);
    b = segment(items, n_items + 1, n_items);
    population = head(shared, 5);
    log_prior = shared[7] + items[2 * n_items + 1];
  }
}
model {
  vector[n_items] slope = resolvable(a, grid[2] - grid[1]);
  vector[n_items] intercept = -slope .* b;
  target += log_prior + dot_product(n_right, intercept)
            + marginal_2pl(slope, intercept, grid, log_weight, forms, form_items, codes, n_skips,
                           skips, count);
}
