// What follows from the data.
int n_factors = waves == 1 ? n_groups : waves > 0;
int factor_size = n_groups * n_factors + to_int(dot_self(to_vector(n_varying)));
real spacing = (grid[n_points] - grid[1]) / (n_points - 1);
array[n_cells] int cell_categories = n_categories[cell_item];
array[n_cells] int cell_extra = first_extra[cell_item];
