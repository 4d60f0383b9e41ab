// Sets all of values.stan, from x.
// The items' entries come first in x, but their prior depends on the persons who took them.
int used = 2 * (n_items + n_item_terms + n_columns + n_known) + 7 + all_extras;
{
  #include parts/persons.stan
}
#include parts/shape.stan
#include parts/takers.stan
if (n_contrasts) {
  #include parts/dif.stan
}
{
  #include parts/items.stan
}
if (among_takers) {
  d -= a .* takers_mean;
}
