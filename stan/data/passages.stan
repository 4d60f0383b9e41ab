// Which items share a passage, and the priors of the passages' factors.
int<lower=0, upper=1> bifactor;
int<lower=1> n_passages;
array[n_passages] int<lower=2> passage_size;
int<lower=2> n_members;
array[n_members] int<lower=1, upper=n_items> member_item; // passage by passage
real<lower=0> testlet_scale; // of the half-normal prior of a passage's SD
real<lower=0> departure_scale;
vector[n_passages] testlet_noise; // for coordinates only
vector[n_members] member_side; // the side on which a bifactor model's slopes are reported

// The answers, packed by irt_core/models/passage_patterns.py. A part is a passage, or an item in
// none, which has one node. The patterns of data/patterns.stan list the parts' sub-patterns.
int<lower=1> n_parts;
array[n_parts, 4] int<lower=0> part_sizes; // nodes, its cells' categories, pairs, sub-patterns
array[2 * (sum(part_sizes[ : , 3]) + sum(part_sizes[ : , 4]))] int<lower=0> part_joins;
vector[sum(part_sizes[ : , 1])] node_weight;
int<lower=1> n_curves; // by part, then node, then cell
array[n_curves] int<lower=1, upper=n_cells> curve_cell;
array[n_curves] int<lower=1, upper=n_members> curve_member; // any, for an item in no passage
vector[n_curves] curve_node;
