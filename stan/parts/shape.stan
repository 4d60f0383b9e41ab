// Sets shape. Entries of x: each group's values in turn. An asymmetry lies within 0.99 of zero.
for (i in 1 : n_groups * n_shape) {
  int which = (i - 1) % n_shape + 1;
  real value = x[used + i];
  if (which == 1 && shape_family < 3) {
    log_prior -= 0.5 * square(value);
    value = 0.99 * (erfc(-value / sqrt2()) - 1);
  }
  shape[i] = value;
  log_prior -= 0.5 * square((value - shape_prior[which, 1]) / shape_prior[which, 2]);
}
used += n_groups * n_shape;
