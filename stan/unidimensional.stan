// Every one-dimensional model, with ability integrated out. docs/coordinates.md explains the
// coordinates; plain/ has the same models written in the usual way.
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
  #include functions/population/waves.stan
  #include functions/resolvable.stan
  #include functions/response/log_weights.stan
  #include functions/item_table.stan
  #include functions/marginal_sufficient.stan
  #include functions/marginal_table.stan
}
data {
  int<lower=1> n_items;
  array[n_items] int<lower=2> n_categories;
  int<lower=1> response;
  int<lower=0, upper=1> has_kernel; // marginal_items knows this response model
  int<lower=0> n_constants;
  array[n_constants] real constants;
  int<lower=0, upper=1> common_slope;
  #include data/patterns.stan
  #include data/item_prior.stan
  #include data/item_features.stan
  #include data/extras.stan
  #include data/bank.stan
  #include data/population.stan
  #include data/dif.stan
  #include data/preconditioner.stan
  int<lower=4> n_points;
  vector[n_points] grid;
}
transformed data {
  int n_factors = waves == 1 ? n_groups : waves > 0;
  int factor_size = n_groups * n_factors + to_int(dot_self(to_vector(n_varying)));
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
  vector[n_groups] group_mean;
  vector[n_groups] residual_sd;
  vector[n_coefficients] coefficients;
  vector[factor_size] factors; // F, where F * F' is the covariance of a term's or a person's effects
  vector[forms_differ] easiness_trend;
  vector[n_contrasts ? 2 * n_cells : 0] dif;
  real log_prior = 0; // of z
  {
    vector[n_entries] x = precondition(z, centre, scale, directions, stretch_by, coordinate);
    // The items' entries come first in x, but their prior depends on the persons who took them.
    int used = 2 * (n_items + n_item_terms + n_columns + n_known) + 7 + all_extras;
    {
      #include parts/persons.stan
    }
    #include parts/takers.stan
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
  vector[2 * n_cells] resolved = resolvable(slope, intercept, spacing * sqrt(2.9 / link_variance));
  slope = head(resolved, n_cells);
  intercept = tail(resolved, n_cells);
  #include parts/ability_weights.stan
  target += log_prior;
  if (n_forms) {
    target += marginal_sufficient(slope, intercept, extras, cell_extra, cell_categories, n_chosen,
                                  grid, log_weight, tilt, forms, form_items, codes, n_skips, skips,
                                  count);
  } else if (has_kernel) {
    target += marginal_items(response, constants, slope, intercept, extras, cell_extra,
                             cell_categories, grid, log_weight, tilt, row_pairs, n_rows,
                             pattern_rows, count);
  } else {
    target += marginal_table(item_table(response, constants, slope, intercept, extras, cell_extra,
                                        n_extras[cell_item], cell_categories, grid),
                             cell_categories, grid, log_weight, tilt, row_pairs, n_rows,
                             pattern_rows, count);
  }
}
