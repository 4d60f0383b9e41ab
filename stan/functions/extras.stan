// Extras from their unconstrained values. The families are those of data/extras.stan.
vector constrain_extras(vector free, data int family) {
  if (family == 1) {
    return free;
  }
  return family == 2 ? exp(free) : inv_logit(free);
}

// The log prior density of the unconstrained values, up to a constant.
real extras_density(vector free, data int family, data array[] real numbers) {
  if (family == 3) {
    return numbers[1] * sum(free) - (numbers[1] + numbers[2]) * sum(log1p_exp(free));
  }
  return -0.5 * dot_self(free - numbers[1]) / square(numbers[2]);
}
