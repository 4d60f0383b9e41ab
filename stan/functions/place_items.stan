/**
 * Items from coordinates that are close to independent standard normals whatever the population.
 * The body is in kernels/place_items.hpp.
 *
 * @param x  one coordinate per item for log a, then one per item for b; any others are ignored
 * @param population  mu_a, mu_b, tau_a, tau_b, rho, sqrt(1 - rho^2)
 * @param evidence  what the responses say of each item, as a normal approximation
 * @param link_variance  of the normal distribution whose cumulative curve is nearest the link
 * @return every a, every b, and the log prior density of x
 */
vector place_items(vector x, vector population, data matrix evidence, data real link_variance);
