#include functions/other_links.stan

/**
 * Right or wrong. The extras are the item's guessing, where estimated, and then its upper asymptote
 * or, with the skew-normal link, its skewness as a share of the way from -0.99 to 0.99.
 *
 * @param constants  the link (0 logit, 1 probit, 2 complementary log-log, 3 skew-normal), guessing
 *                   where it is fixed or else -1, and a third if there is an upper asymptote
 */
matrix dichotomous(vector z, vector extras, data array[] real constants) {
  if (constants[1] != 0) {
    return other_links(z, extras, constants);
  }
  real c = constants[2] < 0 ? extras[1] : constants[2];
  if (size(constants) == 3) {
    // A floor of 1e-300 keeps a tail that has underflowed from giving log 0.
    vector[rows(z)] right = fma(extras[rows(extras)] - c, inv_logit(z), c + 1e-300);
    return append_col(log1m(right), log(right));
  }
  if (c == 0) {
    return append_col(rep_vector(0, rows(z)), z);
  }
  // The odds of a right answer are (c + exp(z)) / (1 - c).
  return append_col(rep_vector(-logit(c), rows(z)), log1p_exp(z - log(c)));
}
