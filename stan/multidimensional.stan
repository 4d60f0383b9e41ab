// The compensatory 2PL and 3PL, with abilities integrated out. a is MDISC and b is MDIFF, so items
// have the priors and coordinates of unidimensional.stan. docs/dimensions.md explains the nodes.
functions {
  #include functions/precondition.stan
  #include functions/scale_prior.stan
  #include functions/inverse_wishart.stan
  #include functions/item_population.stan
  #include functions/place_items.stan
  #include functions/conjugate_items.stan
  #include functions/extras.stan
  #include functions/dimensions.stan
  #include functions/marginal_nodes.stan
}
data {
  int<lower=1> n_items;
  int<lower=2, upper=6> n_dimensions;
  array[n_items, n_dimensions] int<lower=0, upper=1> loads;
  real<lower=0> correlation_shape;
  real<lower=0, upper=1> fixed_guessing;
  vector<lower=0>[n_items] n_wrong;
  #include data/item_prior.stan
  #include data/extras.stan
  #include data/preconditioner.stan
  int<lower=1> n_patterns;
  vector<lower=0>[n_patterns] count;
  array[n_patterns] int<lower=1> n_cells;
  array[sum(n_cells)] int<lower=0, upper=2 * n_items - 1> cells;
  int<lower=8> n_nodes;
  vector[n_patterns * (n_dimensions + 1) * n_nodes] nodes;
}
transformed data {
  int all_extras = sum(n_extras);
  int n_turns = sum(to_array_1d(loads)) - n_items;
  int n_pairs = choose(n_dimensions, 2);
}
parameters {
  vector[n_free] z;
}
transformed parameters {
  vector[n_items] a;
  vector[n_items] b;
  vector[all_extras] extras;
  vector[5] population; // mu_a, mu_b, tau_a, tau_b, rho
  matrix[n_dimensions, n_items] slopes;
  matrix[n_dimensions, n_dimensions] factor; // of the dimensions' correlations
  real log_prior; // of z
  {
    // Places: log a and b for each item, their population, guessing, directions, correlations.
    vector[n_places] x = append_row(precondition(z, centre, scale, directions, stretches), 0)[coordinate];
    vector[7] shared = to_vector(item_population(to_array_1d(segment(x, 2 * n_items + 1, 5)),
                                   n_items, learnt, mu_mean, mu_sd, tau_fixed, tau_family,
                                   tau_numbers, lkj_shape, wishart, mu_guess, mu_variance,
                                   tau_noise));
    vector[2 * n_items + 1] items = place_items(x, shared, evidence, link_variance);
    vector[n_turns] turns = segment(x, n_places - n_pairs - n_turns + 1, n_turns);
    vector[n_pairs] scores = tail(x, n_pairs);
    a = head(items, n_items);
    b = segment(items, n_items + 1, n_items);
    population = head(shared, 5);
    slopes = diag_post_multiply(item_directions(turns, loads), a);
    factor = correlation_factor(scores, n_dimensions);
    log_prior = shared[7] + items[2 * n_items + 1] - 0.5 * dot_self(turns)
                + correlation_density(scores, n_dimensions, correlation_shape);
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
  vector[n_items] c = rep_vector(fixed_guessing, n_items);
  if (all_extras) {
    c = extras;
    target += dot_product(n_wrong, log1m(c));
  }
  target += log_prior
            + marginal_nodes(append_row(factor' * slopes, append_col(-a .* b, c)'), n_nodes, nodes,
                             cells, n_cells, count);
}
