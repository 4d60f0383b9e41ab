// Testlet and bifactor models: unidimensional.stan, with a further factor for each passage, which
// is integrated out inside the integral over ability. docs/testlets.md has the method.
functions {
  #include on_grid/functions.stan
  #include functions/marginal_passages.stan
}
data {
  #include on_grid/data.stan
  #include data/passages.stan
}
transformed data {
  #include on_grid/sizes.stan
  int n_own_entries = bifactor ? n_members : n_passages;
  array[n_curves] int curve_extra = cell_extra[curve_cell];
  array[n_curves] int curve_categories = cell_categories[curve_cell];
}
parameters {
  vector[n_free] z;
}
transformed parameters {
  #include on_grid/values.stan
  vector[bifactor ? 0 : n_passages] testlet_sd;
  vector[n_members] specific; // the slope of each item in a passage, on that passage's factor
  {
    vector[n_entries] all_entries = precondition(z, centre, scale, directions, stretch_by,
                                                 coordinate);
    vector[n_entries - n_own_entries] x = head(all_entries, n_entries - n_own_entries);
    #include on_grid/prior.stan
    {
      #include parts/passages.stan
    }
  }
}
model {
  #include on_grid/terms.stan
  // With a passage's factor held at one of its nodes, an item is an ordinary one with another
  // intercept: a curve.
  vector[n_curves] curve_shift = specific[curve_member] .* curve_node;
  if (n_contrasts) {
    curve_shift .*= exp(head(dif, n_cells))[curve_cell];
  }
  vector[n_curves] curve_slope = slope[curve_cell];
  vector[n_curves] curve_intercept = intercept[curve_cell] + curve_shift;
  if (has_kernel) {
    target += marginal_passages(response, constants, curve_slope, curve_intercept, extras,
                                curve_extra, curve_categories, part_sizes, part_joins, node_weight,
                                grid, log_weight, tilt, row_pairs, n_rows, pattern_rows, count);
  } else {
    target += marginal_passage_table(
      item_table(response, constants, curve_slope, curve_intercept, extras, curve_extra,
                 n_extras[cell_item[curve_cell]], curve_categories, grid),
      curve_categories, part_sizes, part_joins, node_weight, grid, log_weight, tilt, row_pairs,
      n_rows, pattern_rows, count);
  }
}
