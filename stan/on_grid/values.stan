// What each draw reports.
vector[n_items] a;
vector[n_items] d;
vector[all_extras] extras;
vector[5 + 2 * signed_slopes] population; // two means, two SDs, rho; shares of outliers and reversed
matrix[n_columns, 2] item_coefficients;
matrix[n_item_terms, 2] item_term_sd;
vector[n_groups] group_mean;
vector[n_groups] residual_sd;
vector[n_coefficients] coefficients;
vector[factor_size] factors; // F, where F * F' is the covariance of a term's or a person's effects
vector[n_groups * n_shape] shape;
vector[forms_differ] easiness_trend;
vector[n_contrasts ? 2 * n_cells : 0] dif;
real log_prior = 0; // of z
