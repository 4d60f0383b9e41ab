// Sets testlet_sd and specific. The last entries: each passage's SD or, in a bifactor model, each
// member's slope.
vector[n_own_entries] own = tail(all_entries, n_own_entries);
int done = 0;
for (t in 1 : n_passages) {
  int n = passage_size[t];
  vector[n] general = a[member_item[done + 1 : done + n]];
  if (bifactor) {
    // Each slope is normal around general * SD. The SD is integrated out over both its signs,
    // since a factor and its negative fit alike; the posterior is then folded onto one side.
    vector[n] slopes = segment(own, done + 1, n);
    real ratio = square(testlet_scale / departure_scale);
    real spread = 1 + ratio * dot_self(general);
    log_prior -= 0.5 * (log(spread)
                        + (dot_self(slopes) - ratio * square(dot_product(general, slopes)) / spread)
                          / square(departure_scale));
    specific[done + 1 : done + n] = dot_product(slopes, segment(member_side, done + 1, n)) < 0
                                    ? -slopes : slopes;
  } else {
    array[2] real spread = scale_from(own[t], testlet_noise[t]);
    log_prior += spread[2] - 0.5 * square(spread[1] / testlet_scale);
    testlet_sd[t] = spread[1];
    specific[done + 1 : done + n] = spread[1] * general;
  }
  done += n;
}
