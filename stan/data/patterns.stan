// Distinct response patterns, packed by irt_core/models/patterns.py. Indices start at 0.
int<lower=1> n_forms;
array[n_forms, 3] int<lower=1> forms; // items, patterns, and items per code
array[sum(forms[ : , 1])] int<lower=0, upper=n_items - 1> form_items;
int<lower=1> n_codes;
array[n_codes] int<lower=0> codes;
array[sum(forms[ : , 2])] int<lower=0> n_skips;
array[sum(n_skips)] int<lower=0, upper=n_items - 1> skips;
vector<lower=0>[size(n_skips)] count;
vector<lower=0>[n_items] n_right;
