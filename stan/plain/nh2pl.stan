// The nh2pl presets, which differ in meanlog: separate items, sampled abilities.
data {
  #include data/cells.stan
  real meanlog;
}
parameters {
  vector[n_persons] theta;
  vector<lower=0>[n_items] a;
  vector[n_items] b;
}
model {
  theta ~ std_normal();
  a ~ lognormal(meanlog, 1);
  b ~ normal(0, 2);
  y ~ bernoulli_logit(a[item] .* (theta[person] - b[item]));
}
