// The sh2pl preset: centred items with an inverse-Wishart covariance, sampled abilities.
data {
  #include data/cells.stan
}
parameters {
  vector[n_persons] theta;
  array[n_items] vector[2] xi;
  real mu_a;
  real mu_b;
  cov_matrix[2] Sigma;
}
transformed parameters {
  vector[n_items] a = exp(to_vector(xi[ : , 1]));
  vector[n_items] b = to_vector(xi[ : , 2]);
}
model {
  theta ~ std_normal();
  xi ~ multi_normal([mu_a, mu_b]', Sigma);
  mu_a ~ normal(0, 1);
  mu_b ~ normal(0, 2);
  Sigma ~ inv_wishart(3, identity_matrix(2));
  y ~ bernoulli_logit(a[item] .* (theta[person] - b[item]));
}
generated quantities {
  real tau_a = sqrt(Sigma[1, 1]);
  real tau_b = sqrt(Sigma[2, 2]);
  real rho = Sigma[1, 2] / (tau_a * tau_b);
}
