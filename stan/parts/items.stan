// Sets a, b, extras and population. Places: every log a, every b, the population, the extras, then
// log a and b of the known items.
vector[7] shared = to_vector(item_population(to_array_1d(segment(x, 2 * n_items + 1, 5)),
                               n_items - n_known + bank_size, learnt, mu_mean, mu_sd, tau_fixed,
                               tau_family, tau_numbers, lkj_shape, wishart, mu_guess, mu_variance,
                               tau_noise));
vector[2 * n_items + 1] items = place_items(x, shared, evidence, link_variance);
a = head(items, n_items);
b = segment(items, n_items + 1, n_items);
population = head(shared, 5);
log_prior += shared[7] + items[2 * n_items + 1];
if (conjugate[2] > 0) {
  log_prior += conjugate_items(a, b, conjugate, mu_mean, tau_fixed);
}
used = 2 * n_items + 5;

vector[all_extras] for_extras = x[used + 1 : used + all_extras];
used += all_extras;
if (n_known) {
  vector[2 * n_known] errors = segment(x, used + 1, 2 * n_known);
  used += 2 * n_known;
  a[known] = exp(known_value[1] + known_se[1] .* head(errors, n_known));
  b[known] = known_value[2] + known_se[2] .* tail(errors, n_known);
  log_prior -= 0.5 * (dot_self(errors) + dot_self(for_extras[known_extras]));
  if (learnt[4]) {
    log_prior += bank_density(shared, bank_size, bank_mean, bank_scatter);
  }
}
if (all_extras) {
  vector[all_extras] free = extra_offset
    + csr_matrix_times_vector(all_extras, all_extras + 2 * n_items, extra_map, extra_map_columns,
                              extra_map_starts, append_row(for_extras, append_row(log(a), b)));
  extras = constrain_extras(free, extra_family);
  log_prior += extras_density(free[new_extras], extra_family, extra_numbers);
}
