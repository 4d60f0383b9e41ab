/**
 * What to add to the density of independent normal log a and b, so that a is a positive normal and
 * the intercept -a * b is normal instead: the priors under which a Gibbs sampler is exact.
 *
 * @param numbers  mean and SD of a, then of the intercept
 * @param mu, tau  the means and SDs of log a and b that are being replaced
 */
real conjugate_items(vector a, vector b, data array[] real numbers, data vector mu,
                     data vector tau) {
  vector[rows(a)] log_a = log(a);
  return 2 * sum(log_a)
         + 0.5 * (dot_self((log_a - mu[1]) / tau[1]) + dot_self((b - mu[2]) / tau[2])
                  - dot_self((a - numbers[1]) / numbers[2])
                  - dot_self((a .* b + numbers[3]) / numbers[4]));
}
