// The two ways to fill the table of marginal_rows.hpp: from log weights that Stan has computed, for
// any response model, or by item_curves.hpp.
#pragma once

#include "item_curves.hpp"
#include "marginal_rows.hpp"

namespace irt {

// `run` is called twice: to fill the probabilities, and then to take the counts back.
struct FromWeights {
  Pack *weights, *by_weight;
  const Ints& n_categories;
  int width;
  MarginalRows& table;
  bool filled = false;

  IRT_INLINE double run() {
    int first = 0;
    for (const int n : n_categories) {
      if (filled) {
        softmax_reverse(table.chance + first, table.counts + first, n, width);
        for (int i = first; i < first + n * width; ++i) by_weight[i] = table.counts[i];
      } else {
        for (int q = first; q < first + width; ++q) {
          const Pack log_sum = softmax(weights + q, table.chance + q, n, width);
          for (int s = 0; s < n; ++s) weights[q + s * width] -= log_sum;
        }
      }
      first += n * width;
    }
    table.log_chance = weights;
    return filled = true;
  }
};

struct FromItems {
  // As in stan/functions/response/log_weights.stan.
  enum Response { DICHOTOMOUS = 1, PARTIAL_CREDIT, GRADED };

  int response;
  const ItemCurves& items;
  ItemCurves::Asymptotes asymptotes;
  int width;
  MarginalRows& table;
  Pack* kept;
  bool filled = false;

  IRT_INLINE double run() {
    for (int k = 0, first = 0; k < items.size; first += items.n_categories[k++] * width) {
      Pack *const chance = table.chance + first, *const counts = table.counts + first;
      if (filled)
        reverse(k, chance, kept + first, counts);
      else
        fill(k, chance, kept + first);
    }
    return filled = true;
  }

  IRT_INLINE void fill(int k, Pack* chance, Pack* own) const {
    if (response == DICHOTOMOUS) return items.bounded(k, asymptotes, chance, own);
    if (response == GRADED) return items.graded(k, chance, kept);
    items.partial_credit_weights(k, chance, nullptr);
    for (int q = 0; q < width; ++q) softmax(chance + q, chance + q, items.n_categories[k], width);
  }

  IRT_INLINE void reverse(int k, const Pack* chance, const Pack* own, Pack* counts) const {
    if (response == DICHOTOMOUS) return items.bounded_reverse(k, asymptotes, chance, own, counts);
    if (response == GRADED) return items.graded_reverse(k, above(k, chance), counts);
    softmax_reverse(chance, counts, items.n_categories[k], width);
    items.partial_credit_reverse(k, counts, nullptr);
  }

  // A graded item's cumulative probabilities. To keep every item's would overflow the cache.
  IRT_INLINE const Pack* above(int k, const Pack* chance) const {
    for (int end = (items.n_categories[k] - 1) * width, i = end - 1; i >= 0; --i)
      kept[i] = chance[i + width] + (i + width < end ? kept[i + width] : splat(0));
    return kept;
  }
};

template <typename Source>
double integrate_table(Source source) {
  run(source);
  const double log_likelihood = run(source.table);
  run(source);
  return log_likelihood;
}

}  // namespace irt

template <typename L, typename W, typename T>
stan::return_type_t<L, W, T> marginal_table(const L& table_of_weights, const irt::Ints& n_categories,
                                            const irt::Data& grid, const W& log_weights,
                                            const T& tilts, const irt::Ints& pairs,
                                            const irt::Ints& n_rows, const irt::Ints& rows,
                                            const irt::Data& count, std::ostream*) {
  irt::Operand<stan::plain_type_t<L>> weights(table_of_weights);
  irt::Operand<stan::plain_type_t<W>> log_weight(log_weights);
  irt::Operand<stan::plain_type_t<T>> tilt(tilts);
  irt::Scratch scratch;
  const irt::Quadrature quadrature(grid, log_weight, tilt, count);
  irt::MarginalRows table(quadrature, weights.value.cols(), pairs, n_rows, rows, false, scratch);
  const double value = irt::integrate_table(
      irt::FromWeights{irt::packs(weights.value.data()), irt::packs(weights.gradient.data()),
                       n_categories, quadrature.width_, table});
  return irt::node(value, weights, log_weight, tilt);
}

template <typename A, typename D, typename E, typename W, typename T>
stan::return_type_t<A, D, E, W, T> marginal_items(
    int response, const std::vector<double>& constants, const A& slopes, const D& intercepts,
    const E& all_extras, const irt::Ints& first_extra, const irt::Ints& n_categories,
    const irt::Data& grid, const W& log_weights, const T& tilts, const irt::Ints& pairs,
    const irt::Ints& n_rows, const irt::Ints& rows, const irt::Data& count, std::ostream*) {
  irt::Operand<stan::plain_type_t<A>> a(slopes);
  irt::Operand<stan::plain_type_t<D>> d(intercepts);
  irt::Operand<stan::plain_type_t<E>> extras(all_extras);
  irt::Operand<stan::plain_type_t<W>> log_weight(log_weights);
  irt::Operand<stan::plain_type_t<T>> tilt(tilts);
  irt::ItemCurves::Asymptotes asymptotes{-1, -1, 0};
  bool one_peak = true;
  if (response == irt::FromItems::DICHOTOMOUS) {
    const int has_upper = constants.size() == 3, has_lower = constants[1] < 0;
    asymptotes = {has_lower - 1, has_upper ? has_lower : -1, constants[1]};
    one_peak = !has_upper && constants[1] == 0;
  }
  irt::Scratch scratch;
  const irt::Quadrature quadrature(grid, log_weight, tilt, count);
  const irt::ItemCurves items(a, d, extras, first_extra, n_categories, quadrature, scratch);
  one_peak = one_peak && quadrature.has_concave_weights();
  irt::MarginalRows table(quadrature, items.n_rows, pairs, n_rows, rows, one_peak, scratch);
  const int width = quadrature.width_;
  const double value = irt::integrate_table(
      irt::FromItems{response, items, asymptotes, width, table, scratch.unset(items.n_rows * width)});
  return irt::node(value, a, d, extras, log_weight, tilt);
}
