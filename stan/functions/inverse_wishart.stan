/**
 * The density of (tau_a, tau_b, rho), up to a constant, when their covariance matrix is
 * inverse-Wishart.
 *
 * @param unexplained  1 - rho^2, the only way in which rho enters
 * @param numbers  degrees of freedom, then the diagonal of the scale matrix
 */
real inverse_wishart_density(real tau_a, real tau_b, real unexplained, data array[] real numbers) {
  return -(numbers[1] + 1) * log(tau_a * tau_b) - 0.5 * (numbers[1] + 3) * log(unexplained)
         - 0.5 * (numbers[2] / square(tau_a) + numbers[3] / square(tau_b)) / unexplained;
}
