// The shape of each group's abilities. irt_core/models/latent/shapes.py defines its values.
int<lower=0, upper=3> shape_family; // normal, skew-normal, skew-t, flexible
int<lower=0> n_shape; // values for each group
array[n_shape, 2] real shape_prior; // a normal's mean and SD
