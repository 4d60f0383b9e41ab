// Every one-dimensional model, with ability integrated out. docs/coordinates.md explains the
// coordinates; plain/ has the same models written in the usual way.
functions {
  #include on_grid/functions.stan
  #include functions/marginal_sufficient.stan
}
data {
  #include on_grid/data.stan
}
transformed data {
  #include on_grid/sizes.stan
}
parameters {
  vector[n_free] z;
}
transformed parameters {
  #include on_grid/values.stan
  {
    vector[n_entries] x = precondition(z, centre, scale, directions, stretch_by, coordinate);
    #include on_grid/prior.stan
  }
}
model {
  #include on_grid/terms.stan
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
