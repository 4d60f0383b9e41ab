// Generalised partial credit: each step up a category adds its logit.
matrix partial_credit(vector z, vector gaps) {
  vector[rows(gaps) + 1] steps = thresholds(gaps);
  matrix[rows(z), rows(steps) + 1] weight;
  weight[ : , 1] = rep_vector(0, rows(z));
  for (s in 1 : rows(steps)) {
    weight[ : , s + 1] = fma(s, z, -sum(head(steps, s)));
  }
  return weight;
}
