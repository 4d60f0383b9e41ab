// The 2PL with separate items, sampled abilities of any shape in each group, and any link.
functions {
  // Azzalini's location, scale and slant for mean 0 and variance 1. df = 0 means normal tails.
  vector direct(real asymmetry, real df) {
    real variance = df > 0 ? df / (df - 2) : 1;
    real b = df > 0 ? sqrt(df / pi()) * exp(lgamma((df - 1) / 2) - lgamma(df / 2)) : sqrt(2 / pi());
    real ratio = cbrt(2 * asymmetry / (4 - pi())); // of the mean to the SD
    if (df > 0) {
      real most = b * (2 * df / (df - 3) - 3 * variance + 2 * b ^ 2) / (variance - b ^ 2) ^ 1.5;
      real cubic = 2 + 3 / (df - 3) - df / (df - 3) / b ^ 2;
      real p = 1 / (df - 3) / cubic;
      real q = asymmetry / 0.9952717464 * most / cubic / 2;
      ratio = cbrt(q + sqrt(q ^ 2 + p ^ 3)) + cbrt(q - sqrt(q ^ 2 + p ^ 3));
    }
    real scale = sqrt((1 + ratio ^ 2) / variance);
    real delta = ratio / scale / b;
    return [-ratio, scale, delta / sqrt(1 - square(delta))]';
  }

  // Its slope is a cubic B-spline, whose logarithms of coefficients differ by the bends.
  real warp(real z, vector rises) {
    real value = z / 0.4;
    for (k in 1 : 16) {
      real past = z / 0.4 + 8.5 - k;
      if (past > 1.5) {
        value += rises[k] * past;
      } else if (past > -1.5) {
        value += rises[k] * ((past + 1.5) ^ 4 - 3 * fdim(past, -0.5) ^ 4 + 3 * fdim(past, 0.5) ^ 4) / 24;
      }
    }
    return value;
  }
}
data {
  #include data/cells.stan
  int<lower=1> n_groups; // the first is the reference
  array[n_persons] int<lower=1> group;
  int<lower=0, upper=3> shape; // normal, skew-normal, skew-t, flexible
  int<lower=0, upper=2> link; // logit, complementary log-log, skew-normal
}
transformed data {
  vector[65] nodes = linspaced_vector(65, -6.4, 6.4);
  vector[65] mass = softmax(-square(nodes) / 2);
}
parameters {
  vector<lower=0>[n_items] a;
  vector[n_items] b;
  vector<lower=-0.99, upper=0.99>[link == 2 ? n_items : 0] skew;
  vector[n_groups - 1] mean_others;
  vector<lower=0>[n_groups - 1] sd_others;
  vector<lower=-0.99, upper=0.99>[shape == 1 || shape == 2 ? n_groups : 0] asymmetry;
  vector<lower=0>[shape == 2 ? n_groups : 0] tails;
  vector<lower=0>[shape == 2 ? n_persons : 0] precision; // a skew-t is a mixture over these
  matrix[16, shape == 3 ? n_groups : 0] bends;
  vector[n_persons] source; // standardised ability, or the normal that is warped into it
}
transformed parameters {
  vector[n_persons] theta = source;
  vector[shape == 3 ? n_groups : 0] skewness;
  for (g in 1 : cols(bends)) {
    vector[17] slopes = exp(append_row(0, cumulative_sum(bends[ : , g])));
    vector[16] rises = slopes[2 : 17] - slopes[1 : 16];
    vector[65] values;
    for (n in 1 : 65) {
      values[n] = warp(nodes[n], rises);
    }
    real middle = dot_product(mass, values);
    real spread = sqrt(dot_product(mass, square(values - middle)));
    skewness[g] = dot_product(mass, (values - middle) .* square(values - middle)) / spread ^ 3;
    for (j in 1 : n_persons) {
      if (group[j] == g) {
        theta[j] = (warp(source[j], rises) - middle) / spread;
      }
    }
  }
  theta = append_row(0, mean_others)[group] + append_row(1, sd_others)[group] .* theta;
}
model {
  a ~ lognormal(0, 0.5);
  b ~ normal(0, 2);
  (1 + skew / 0.99) / 2 ~ beta(2, 2);
  mean_others ~ normal(0, 2);
  sd_others ~ lognormal(0, 0.5);
  asymmetry ~ normal(0, 0.5);
  tails ~ lognormal(2, 0.5);
  to_vector(bends) ~ normal(0, 0.3);
  if (shape == 0 || shape == 3) {
    source ~ std_normal();
  } else {
    array[n_groups] vector[3] own;
    for (g in 1 : n_groups) {
      own[g] = direct(asymmetry[g], shape == 2 ? 4 + tails[g] : 0);
    }
    vector[n_persons] scale = to_vector(own[group, 2]);
    if (shape == 2) {
      precision ~ gamma(2 + tails[group] / 2, 2 + tails[group] / 2);
      scale ./= sqrt(precision);
    }
    source ~ skew_normal(own[group, 1], scale, own[group, 3]);
  }

  vector[n_cells] z = a[item] .* (theta[person] - b[item]);
  if (link == 0) {
    y ~ bernoulli_logit(z);
  } else if (link == 1) {
    y ~ bernoulli(inv_cloglog(z));
  } else {
    array[n_items] vector[3] own;
    for (k in 1 : n_items) {
      own[k] = direct(skew[k], 0);
    }
    for (n in 1 : n_cells) {
      real raw = (z[n] - own[item[n], 1]) / own[item[n], 2];
      y[n] ~ bernoulli(1e-10 + (1 - 2e-10) * (Phi(raw) - 2 * owens_t(raw, own[item[n], 3])));
    }
  }
}
