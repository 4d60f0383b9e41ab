// The answered cells, in long form.
int<lower=1> n_persons;
int<lower=1> n_items;
int<lower=1> n_cells;
array[n_cells] int<lower=1, upper=n_persons> person;
array[n_cells] int<lower=1, upper=n_items> item;
array[n_cells] int<lower=0> y;
