// The graded model or the GPCM on several scales, with sampled abilities, and optionally groups or
// predictors. Items are pooled within their scale, and have the same number of categories.
data {
  #include data/cells.stan
  int<lower=3> n_categories;
  int<lower=0, upper=1> graded;
  int<lower=2> n_scales;
  array[n_items] int<lower=1, upper=n_scales> scale;
  int<lower=1> n_groups; // the first is the reference
  array[n_persons] int<lower=1, upper=n_groups> group;
  int<lower=0> n_predictors;
  matrix[n_persons, n_predictors] X; // standardised
}
transformed data {
  matrix[n_items, n_groups] takers = rep_matrix(0, n_items, n_groups);
  matrix[n_items, n_scales] on_scale = rep_matrix(0, n_items, n_scales);
  array[n_cells] int category;
  array[n_cells] int ability; // its place among all persons' abilities, one scale after another
  for (i in 1 : n_cells) {
    takers[item[i], group[person[i]]] += 1;
    category[i] = y[i] + 1;
    ability[i] = (scale[item[i]] - 1) * n_persons + person[i];
  }
  for (k in 1 : n_items) {
    takers[k] /= sum(takers[k]);
    on_scale[k, scale[k]] = 1;
  }
}
parameters {
  matrix[n_persons, n_scales] residual;
  cholesky_factor_corr[n_scales] L;
  matrix[n_groups - 1, n_scales] mean_others;
  matrix<lower=0>[n_groups - 1, n_scales] sd_others;
  matrix[n_predictors, n_scales] beta;

  vector[n_items] loading;
  vector[n_items] easiness;
  matrix<lower=(graded ? 0 : negative_infinity())>[n_items, n_categories - 2] gap;
  real mu_loading;
  real mu_easiness;
  real<lower=0> tau_loading;
  real<lower=0> tau_easiness;
  real<lower=0, upper=1> outlier_share;
  real<lower=0, upper=1> reversed_share;
  vector<lower=0>[2] scale_sd; // of loadings, and of easiness
  array[2] vector[n_scales] u;
}
transformed parameters {
  matrix[n_groups, n_scales] group_mean = append_row(rep_row_vector(0, n_scales), mean_others);
  vector[n_items] a = sqrt(2.9) * sinh(loading);
  vector[n_items] d = easiness .* cosh(loading)
                      - a .* rows_dot_product(takers * group_mean, on_scale);
  matrix[n_persons, n_scales] theta = group_mean[group]
    + append_row(rep_row_vector(1, n_scales), sd_others)[group] .* (residual * L');
  if (n_predictors) {
    theta += X * beta;
  }
}
model {
  if (min(loading' * on_scale) < 0) {
    reject("A scale's mirror image.");
  }
  vector[n_items] usual_loading = mu_loading + scale_sd[1] * u[1][scale];
  vector[n_items] usual_easiness = mu_easiness + scale_sd[2] * u[2][scale];
  easiness ~ normal(usual_easiness, tau_easiness);
  for (k in 1 : n_items) {
    real outlier = log_mix(0.5, normal_lpdf(loading[k] | 0, 0.1), normal_lpdf(loading[k] | 0, 0.6));
    real ordinary = log_mix(reversed_share, normal_lpdf(-loading[k] | usual_loading[k], tau_loading),
                            normal_lpdf(loading[k] | usual_loading[k], tau_loading));
    target += log_mix(outlier_share, outlier, ordinary);
  }
  scale_sd ~ normal(0, [0.15, 1]');
  u[1] ~ std_normal();
  u[2] ~ std_normal();
  mu_loading ~ normal(0.7, 0.35);
  mu_easiness ~ normal(0, 1);
  tau_loading ~ lognormal(-1.6, 0.5);
  tau_easiness ~ normal(0, 1.25);
  outlier_share ~ beta(2, 40);
  reversed_share ~ beta(0.5, 10);

  to_vector(residual) ~ std_normal();
  L ~ lkj_corr_cholesky(1);
  to_vector(mean_others) ~ normal(0, 2);
  to_vector(sd_others) ~ lognormal(0, 0.5);
  to_vector(beta) ~ std_normal();

  array[n_items] vector[n_categories - 1] cut;
  for (k in 1 : n_items) {
    vector[n_categories - 1] places = append_row(0, cumulative_sum(gap[k]'));
    cut[k] = places - mean(places) - d[k];
  }
  vector[n_cells] eta = a[item] .* to_vector(theta)[ability];
  if (graded) {
    to_vector(gap) ~ lognormal(0.3, 1);
    category ~ ordered_logistic(eta, cut[item]);
  } else {
    to_vector(gap) ~ normal(1, 2);
    for (i in 1 : n_cells) {
      category[i] ~ categorical_logit(append_row(0, cumulative_sum(eta[i] - cut[item[i]])));
    }
  }
}
generated quantities {
  matrix[n_scales, n_scales] R = multiply_lower_tri_self_transpose(L);
}
