// The other response models under oh2pl's item prior, with sampled abilities. Items have the same
// number of categories.
data {
  #include data/cells.stan
  int<lower=2> n_categories;
  int<lower=1, upper=4> kind; // right or wrong, with guessing, partial credit, graded
  int<lower=0, upper=1> probit;
  int<lower=0, upper=1> common_slope;
}
transformed data {
  int n_steps = kind >= 3 ? n_categories - 1 : 0;
  array[n_cells] int category;
  for (i in 1 : n_cells) {
    category[i] = y[i] + 1;
  }
}
parameters {
  vector[n_persons] theta;
  matrix[2, n_items] z;
  real mu_a;
  real mu_b;
  real<lower=0> tau_a;
  real<lower=0> tau_b;
  cholesky_factor_corr[2] L;
  vector<lower=0, upper=1>[kind == 2 ? n_items : 0] c;
  array[n_steps ? n_items : 0] vector<lower=(kind == 4 ? 0 : negative_infinity())>[max(n_steps - 1, 0)] gap;
}
transformed parameters {
  vector[n_items] a;
  vector[n_items] b;
  matrix[n_items, n_steps] threshold;
  {
    matrix[2, n_items] deviation = diag_pre_multiply([tau_a, tau_b], L) * z;
    a = exp(mu_a + (1 - common_slope) * deviation[1]');
    b = mu_b + deviation[2]';
  }
  for (k in 1 : size(gap)) {
    vector[n_steps] places = append_row(0, cumulative_sum(gap[k])) / a[k];
    threshold[k] = (b[k] + places - mean(places))';
  }
}
model {
  theta ~ std_normal();
  to_vector(z) ~ std_normal();
  mu_a ~ normal(0, 1);
  mu_b ~ normal(0, 2);
  tau_a ~ cauchy(0, 5);
  tau_b ~ cauchy(0, 5);
  L ~ lkj_corr_cholesky(2);
  c ~ beta(5, 17);
  if (kind <= 2) {
    vector[n_cells] eta = a[item] .* (theta[person] - b[item]);
    if (kind == 1 && !probit) {
      y ~ bernoulli_logit(eta);
    } else {
      vector[n_cells] known = probit ? Phi(eta) : inv_logit(eta);
      y ~ bernoulli(kind == 2 ? c[item] + (1 - c[item]) .* known : known);
    }
  } else {
    array[n_items] vector[n_steps] cut;
    for (k in 1 : n_items) {
      cut[k] = a[k] * threshold[k]';
    }
    vector[n_cells] eta = a[item] .* theta[person];
    if (kind == 3) {
      for (k in 1 : n_items) {
        gap[k] ~ normal(1, 2);
      }
      for (i in 1 : n_cells) {
        category[i] ~ categorical_logit(append_row(0, cumulative_sum(eta[i] - cut[item[i]])));
      }
    } else {
      for (k in 1 : n_items) {
        gap[k] ~ lognormal(0.3, 1);
      }
      category ~ ordered_logistic(eta, cut[item]);
    }
  }
}
generated quantities {
  real rho = L[2, 1];
}
