// Testlet and bifactor models under the fixed item prior, with every ability and every standing on
// a passage sampled. Items are graded, with the same number of categories; two make the 2PL.
data {
  #include data/cells.stan
  int<lower=2> n_categories;
  int<lower=1> n_passages;
  array[n_items] int<lower=0, upper=n_passages> passage; // 0 for none
  int<lower=0, upper=1> bifactor;
  array[2] real slope_prior;
  array[2] real intercept_prior;
}
parameters {
  vector[n_persons] theta;
  matrix[n_persons, n_passages] u;
  vector<lower=0>[n_items] a;
  vector[n_items] d;
  array[n_items] vector<lower=0>[n_categories - 2] gap;
  vector<lower=0>[n_passages] testlet_sd;
  vector[bifactor * n_items] departure;
}
transformed parameters {
  vector[n_items] s = rep_vector(0, n_items);
  for (k in 1 : n_items) {
    if (passage[k]) {
      s[k] = a[k] * testlet_sd[passage[k]] + (bifactor ? 0.5 * departure[k] : 0);
    }
  }
}
model {
  theta ~ std_normal();
  to_vector(u) ~ std_normal();
  a ~ lognormal(slope_prior[1], slope_prior[2]);
  d ~ normal(intercept_prior[1], intercept_prior[2]);
  testlet_sd ~ normal(0, 1);
  departure ~ std_normal();
  array[n_items] vector[n_categories - 1] cut;
  for (k in 1 : n_items) {
    gap[k] ~ lognormal(0.3, 1);
    vector[n_categories - 1] places = append_row(0, cumulative_sum(gap[k]));
    cut[k] = places - mean(places);
  }
  vector[n_cells] eta = a[item] .* theta[person] + d[item];
  for (i in 1 : n_cells) {
    if (passage[item[i]]) {
      eta[i] += s[item[i]] * u[person[i], passage[item[i]]];
    }
  }
  if (n_categories == 2) {
    y ~ bernoulli_logit(eta);
  } else {
    for (i in 1 : n_cells) {
      y[i] + 1 ~ ordered_logistic(eta[i], cut[item[i]]);
    }
  }
}
