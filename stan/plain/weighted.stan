// The pseudo-posterior of the nh2pl1 preset, with groups. A weight multiplies a person's log
// likelihood with ability integrated out, so ability is summed over a grid and not sampled.
data {
  int<lower=1> n_persons;
  int<lower=1> n_items;
  matrix<lower=0, upper=1>[n_persons, n_items] y;
  vector<lower=0>[n_persons] weight;
  int<lower=1> n_groups; // the first is the reference
  array[n_persons] int<lower=1, upper=n_groups> group;
  int<lower=2> n_points;
  row_vector[n_points] grid;
}
parameters {
  vector<lower=0>[n_items] a;
  vector[n_items] b;
  vector[n_groups - 1] mean_others;
  vector<lower=0>[n_groups - 1] sd_others;
}
transformed parameters {
  vector[n_persons] log_lik;
  {
    vector[n_groups] group_mean = append_row(0, mean_others);
    vector[n_groups] group_sd = append_row(1, sd_others);
    matrix[n_items, n_points] logits = a * grid - rep_matrix(a .* b, n_points);
    matrix[n_persons, n_points] given = y * log_inv_logit(logits) + (1 - y) * log1m_inv_logit(logits);
    matrix[n_groups, n_points] log_mass;
    for (g in 1 : n_groups) {
      log_mass[g] = log_softmax(-0.5 * square((grid' - group_mean[g]) / group_sd[g]))';
    }
    for (j in 1 : n_persons) {
      log_lik[j] = log_sum_exp(given[j] + log_mass[group[j]]);
    }
  }
}
model {
  a ~ lognormal(0, 1);
  b ~ normal(0, 2);
  mean_others ~ normal(0, 2);
  sd_others ~ lognormal(0, 0.5);
  target += dot_product(weight, log_lik);
}
