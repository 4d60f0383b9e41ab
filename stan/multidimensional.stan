// Compensatory models of several abilities, which are integrated out. a is MDISC and -d / a is
// MDIFF, so items have the priors and coordinates of unidimensional.stan. plain/dimensions.stan has
// the same model written in the usual way.
functions {
  #include functions/precondition.stan
  #include functions/scale_prior.stan
  #include functions/inverse_wishart.stan
  #include functions/item_population.stan
  #include functions/place_items.stan
  #include functions/place_loadings.stan
  #include functions/place_coefficients.stan
  #include functions/fixed_items.stan
  #include functions/extras.stan
  #include functions/bank_density.stan
  #include functions/correlations.stan
  #include functions/population/place_effects.stan
  #include functions/resolvable.stan
  #include functions/dimensions.stan
  #include functions/marginal_dimensions.stan
}
data {
  int<lower=1> n_items;
  array[n_items] int<lower=2> n_categories;
  int<lower=1, upper=3> response;
  int<lower=0> n_constants;
  array[n_constants] real constants;
  int<lower=0, upper=0> common_slope;
  #include data/item_prior.stan
  #include data/item_features.stan
  #include data/extras.stan
  #include data/bank.stan
  #include data/dif.stan
  #include data/preconditioner.stan

  // Each dimension is a site, and so is each item that is on several.
  int<lower=2, upper=6> n_dimensions;
  int<lower=0> n_crossing;
  array[n_crossing, n_dimensions] int<lower=0, upper=1> loads;
  array[n_items] int<lower=1, upper=n_dimensions + n_crossing> item_site;
  real<lower=0> correlation_shape;

  int<lower=1> n_groups;
  array[2] real mean_prior;
  array[2] real log_sd_prior;
  int<lower=0> n_predictors;
  array[2] real coefficient_prior;
  // As in data/population.stan; `takers` has the groups' shares, then the predictors' means.
  int<lower=0, upper=1> among_takers;
  int<lower=0, upper=among_takers> forms_differ;
  matrix[among_takers * n_items, n_groups + n_predictors] takers;

  int<lower=1> n_patterns;
  vector<lower=0>[n_patterns] count;
  array[n_patterns] int<lower=0, upper=n_groups - 1> pattern_group;
  matrix[n_predictors, n_patterns] predictors;
  array[n_patterns * (n_dimensions + n_crossing)] int<lower=0> n_answers;
  array[sum(n_answers)] int<lower=0, upper=rows(n_chosen) - 1> answers;
  int<lower=8> n_points;
  vector[n_points] grid;
}
transformed data {
  int n_turns = sum(to_array_1d(loads)) - n_crossing;
  int n_pairs = (n_dimensions * (n_dimensions - 1)) %/% 2;
  int n_moments = n_groups * n_dimensions;
  real spacing = (grid[n_points] - grid[1]) / (n_points - 1);
  array[n_cells] int cell_categories = n_categories[cell_item];
  array[n_cells] int cell_extra = first_extra[cell_item];
}
parameters {
  vector[n_free] z;
}
transformed parameters {
  vector[n_items] a;
  vector[n_items] d;
  vector[all_extras] extras;
  vector[5 + 2 * signed_slopes] population; // two means, two SDs, rho; shares of outliers and reversed
  matrix[n_columns, 2] item_coefficients;
  matrix[n_item_terms, 2] item_term_sd;
  matrix[n_dimensions, n_dimensions + n_crossing] axes; // of the sites
  matrix[n_dimensions, n_dimensions] factor; // of the dimensions' correlations
  // These three have one dimension's values after another's.
  vector[n_moments] group_mean;
  vector[n_moments] residual_sd;
  vector[n_predictors * n_dimensions] coefficients;
  vector[forms_differ] easiness_trend;
  vector[n_contrasts ? 2 * n_cells : 0] dif;
  real log_prior = 0; // of z
  {
    // Entries of x: the items, then the rest in the order of their use here.
    vector[n_entries] x = precondition(z, centre, scale, directions, stretch_by, coordinate);
    int used = 2 * (n_items + n_item_terms + n_columns + n_known) + 7 + all_extras;

    axes[ : , 1 : n_dimensions] = identity_matrix(n_dimensions);
    if (n_crossing) {
      vector[n_turns] turns = segment(x, used + 1, n_turns);
      axes[ : , n_dimensions + 1 : ] = item_directions(turns, loads);
      log_prior -= 0.5 * dot_self(turns);
      used += n_turns;
    }
    vector[n_pairs] angles = segment(x, used + 1, n_pairs);
    factor = correlation_factor(angles, n_dimensions);
    log_prior += correlation_density(angles, n_dimensions, correlation_shape);
    used += n_pairs;

    group_mean = segment(x, used + 1, n_moments);
    vector[n_moments] log_sd = segment(x, used + n_moments + 1, n_moments);
    residual_sd = exp(log_sd);
    used += 2 * n_moments;
    coefficients = segment(x, used + 1, rows(coefficients));
    used += rows(coefficients);
    // The reference group's zeros add only a constant.
    log_prior -= 0.5 * (dot_self(group_mean - mean_prior[1]) / square(mean_prior[2])
                        + dot_self(log_sd - log_sd_prior[1]) / square(log_sd_prior[2])
                        + dot_self(coefficients - coefficient_prior[1]) / square(coefficient_prior[2]));

    // As parts/takers.stan, along each item's own direction.
    vector[among_takers * n_items] takers_mean;
    vector[forms_differ * n_items] by_form;
    if (among_takers) {
      takers_mean = rows_dot_product(
        takers * stacked_means(group_mean, coefficients, n_dimensions), axes[ : , item_site]');
    }
    used += 1;
    if (forms_differ) {
      easiness_trend[1] = x[used];
      log_prior -= 0.5 * square(x[used] - 0.5);
      by_form = x[used] * (takers_mean - mean(takers_mean));
    }
    if (n_contrasts) {
      #include parts/dif.stan
    }
    {
      #include parts/items.stan
    }
    if (among_takers) {
      d -= a .* takers_mean;
    }
  }
}
model {
  #include parts/cells.stan
  vector[2 * n_cells] resolved = resolvable(slope, intercept, spacing);
  slope = head(resolved, n_cells);
  intercept = tail(resolved, n_cells);
  matrix[n_dimensions, n_dimensions] correlations = multiply_lower_tri_self_transpose(factor);
  matrix[n_dimensions, n_moments] covariances;
  for (g in 1 : n_groups) {
    for (i in 1 : n_dimensions) {
      for (j in 1 : n_dimensions) {
        covariances[i, (g - 1) * n_dimensions + j] = correlations[i, j]
          * residual_sd[(i - 1) * n_groups + g] * residual_sd[(j - 1) * n_groups + g];
      }
    }
  }
  target += log_prior
            + marginal_dimensions(response, constants, slope, intercept, extras, cell_extra,
                                  cell_categories, grid, axes,
                                  stacked_means(group_mean, coefficients, n_dimensions), covariances,
                                  pattern_group, predictors, n_answers, answers, count);
}
