// The oh2pl preset as its authors define it: non-centred items, sampled abilities.
data {
  #include data/cells.stan
}
parameters {
  vector[n_persons] theta;
  matrix[2, n_items] z;
  real mu_a;
  real mu_b;
  real<lower=0> tau_a;
  real<lower=0> tau_b;
  cholesky_factor_corr[2] L;
}
transformed parameters {
  vector[n_items] a;
  vector[n_items] b;
  {
    matrix[2, n_items] deviation = diag_pre_multiply([tau_a, tau_b], L) * z;
    a = exp(mu_a + deviation[1]');
    b = mu_b + deviation[2]';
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
  y ~ bernoulli_logit(a[item] .* (theta[person] - b[item]));
}
generated quantities {
  real rho = L[2, 1];
}
