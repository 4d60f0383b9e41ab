/**
 * The log density of a bank's (log a, b) under the items' population, from sufficient statistics.
 *
 * @param population  mu_a, mu_b, tau_a, tau_b, rho, sqrt(1 - rho^2); tau_a is 0 for a common slope
 */
real bank_density(vector population, data int n, data vector centre, data matrix scatter) {
  vector[2] gap = centre - head(population, 2);
  matrix[2, 2] squares = scatter + n * gap * gap';
  real of_b = squares[2, 2] / square(population[4]);
  if (population[3] == 0) {
    return -n * log(population[4]) - 0.5 * of_b;
  }
  real cross = 2 * population[5] * squares[1, 2] / (population[3] * population[4]);
  return -n * log(population[3] * population[4] * population[6])
         - 0.5 * (squares[1, 1] / square(population[3]) - cross + of_b) / square(population[6]);
}
