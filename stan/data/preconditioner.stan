int<lower=1> n_free;
int<lower=0> n_directions;
vector[n_free] centre;
vector<lower=0>[n_free] scale;
matrix[n_free, n_directions] directions;
matrix[n_directions, n_free] stretches;
