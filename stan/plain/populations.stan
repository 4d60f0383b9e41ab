// The 2PL under oh2pl's item prior, for groups, clusters or waves, with sampled abilities.
data {
  #include data/cells.stan
  int<lower=1> n_groups; // or waves; the first is the reference
  array[n_persons] int<lower=1> group;
  int<lower=0> n_predictors;
  matrix[n_persons, n_predictors] X;
  int<lower=0> n_varying;
  matrix[n_persons, n_varying] Z;
  int<lower=0> n_clusters; // or persons who are followed over waves
  array[n_persons] int<lower=0> cluster;
  int<lower=0, upper=3> waves; // none, unstructured, uniform, Hankel
}
parameters {
  matrix[2, n_items] z;
  real mu_a;
  real mu_b;
  real<lower=0> tau_a;
  real<lower=0> tau_b;
  cholesky_factor_corr[2] L;

  vector[waves ? 0 : n_persons] residual;
  vector[n_groups - 1] mean_others;
  vector<lower=0>[n_groups - 1] sd_others;
  vector[n_predictors] beta;
  vector<lower=0>[n_varying] tau;
  cholesky_factor_corr[max(waves == 1 ? n_groups : n_varying, 1)] R;
  vector<lower=0, upper=1>[waves > 1] share;
  matrix[waves ? n_groups : n_varying, n_clusters] u;
}
transformed parameters {
  vector[n_items] a;
  vector[n_items] b;
  {
    matrix[2, n_items] deviation = diag_pre_multiply([tau_a, tau_b], L) * z;
    a = exp(mu_a + deviation[1]');
    b = mu_b + deviation[2]';
  }
  vector[n_groups] spread = append_row(1, sd_others);
  matrix[n_groups, n_groups] covariance = diag_matrix(square(spread));
  if (waves == 1) {
    covariance = quad_form_diag(R * R', spread);
  } else if (waves == 2) {
    covariance = share[1] * spread * spread' + (1 - share[1]) * covariance;
  } else if (waves == 3) {
    covariance = share[1] + (1 - share[1]) * covariance;
  }
}
model {
  vector[n_persons] theta = append_row(0, mean_others)[group];
  if (waves) {
    matrix[n_groups, n_clusters] path = cholesky_decompose(covariance) * u;
    for (j in 1 : n_persons) {
      theta[j] += path[group[j], cluster[j]];
    }
  } else {
    theta += spread[group] .* residual;
  }
  if (n_predictors) {
    theta += X * beta;
  }
  if (n_varying) {
    matrix[n_clusters, n_varying] effect = (diag_pre_multiply(tau, R) * u)';
    theta += rows_dot_product(Z, effect[cluster]);
  }
  to_vector(z) ~ std_normal();
  mu_a ~ normal(0, 1);
  mu_b ~ normal(0, 2);
  tau_a ~ cauchy(0, 5);
  tau_b ~ cauchy(0, 5);
  L ~ lkj_corr_cholesky(2);
  residual ~ std_normal();
  mean_others ~ normal(0, 2);
  sd_others ~ lognormal(0, 0.5);
  beta ~ std_normal();
  tau ~ std_normal();
  R ~ lkj_corr_cholesky(waves ? 1 : 2);
  to_vector(u) ~ std_normal();
  y ~ bernoulli_logit(a[item] .* (theta[person] - b[item]));
}
generated quantities {
  real rho = L[2, 1];
}
