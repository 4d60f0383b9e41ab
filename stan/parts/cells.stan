// Sets slope and intercept for each cell: an item as one group meets it.
vector[n_cells] slope = a[cell_item];
vector[n_cells] intercept = d[cell_item];
if (n_contrasts) {
  vector[n_cells] stretch = exp(head(dif, n_cells));
  intercept = stretch .* (intercept - slope .* tail(dif, n_cells));
  slope .*= stretch;
}
