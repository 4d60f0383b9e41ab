// Graded response. logistic(u) - logistic(v) = logistic(u) logistic(-v) (1 - exp(v - u)), which
// loses nothing in the tails; every column is then multiplied by exp(z), to save a subtraction.
matrix graded(vector z, vector gaps) {
  vector[rows(gaps) + 1] cuts = thresholds(gaps);
  matrix[rows(z), rows(cuts) + 1] weight;
  vector[rows(z)] above = log_inv_logit(z - cuts[1]);
  weight[ : , 1] = above + cuts[1];
  for (s in 2 : rows(cuts)) {
    vector[rows(z)] next = log_inv_logit(z - cuts[s]);
    weight[ : , s] = above + next + (cuts[s] + log1m_exp(-gaps[s - 1]));
    above = next;
  }
  weight[ : , rows(cuts) + 1] = above + z;
  return weight;
}
