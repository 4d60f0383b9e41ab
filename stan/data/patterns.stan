// Distinct response patterns, packed by irt_core/models/patterns.py. Indices start at 0.
int<lower=1> n_forms;
array[n_forms, 5] int<lower=0> forms; // items, patterns, items per code, a code's base, group
array[sum(forms[ : , 1])] int<lower=0> form_items;
int<lower=1> n_codes;
array[n_codes] int<lower=0> codes;
array[sum(forms[ : , 2])] int<lower=0> n_skips;
array[sum(n_skips)] int<lower=0> skips;
vector<lower=0>[size(n_skips)] count;
