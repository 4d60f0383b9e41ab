/**
 * Right or wrong. The one extra, if there is one, is the item's guessing.
 *
 * @param constants  the link (0 logit, 1 probit), and guessing where it is fixed
 */
matrix dichotomous(vector z, vector extras, data array[] real constants) {
  real c = rows(extras) ? extras[1] : constants[2];
  if (constants[1] == 1) {
    // The floor keeps a tail that has underflowed from giving log 0.
    return log(append_col((1 - c) * erfc(z / sqrt2()) + 1e-300,
                          (1 - c) * erfc(z / -sqrt2()) + (2 * c + 1e-300)));
  }
  if (c == 0) {
    return append_col(rep_vector(0, rows(z)), z);
  }
  // The odds of a right answer are (c + exp(z)) / (1 - c).
  return append_col(rep_vector(-logit(c), rows(z)), log1p_exp(z - log(c)));
}
