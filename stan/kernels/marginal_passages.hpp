// Integrates each passage's factor out, at every ability. That turns each distinct sub-pattern of
// answers to a passage into one row of the table of marginal_rows.hpp, as an item's category is.
// irt_core/models/passage_patterns.py describes how the sub-patterns are packed.
#pragma once

#include "marginal_table.hpp"

namespace irt {

using Parts = std::vector<Ints>;

// `run` is called twice: to fill the sub-patterns' rows from the curves', and to take counts back.
class Passages {
 public:
  enum Size { NODES, CATEGORIES, PAIRS, SUBPATTERNS };

  Passages(const Parts& parts, const Ints& joins, const Data& node_weight, int width,
           MarginalRows& curves, MarginalRows& table, Scratch& scratch)
      : parts_(parts), joins_(joins.data()), node_weight_(node_weight.data()), width_(width),
        curves_(curves), table_(table), value_(scratch.unset(room(parts))),
        mass_(scratch.unset(room(parts))) {}

  IRT_INLINE double run() {
    const int* joins = joins_;
    const double* weight = node_weight_;
    std::size_t curve = 0, row = 0;
    for (const Ints& part : parts_) {
      const int* const subpatterns = joins + 2 * part[PAIRS];
      // A pack of abilities at a time, so that a part's products at all its nodes stay in the cache.
      for (int q = 0; q < width_; ++q) {
        multiply(part, joins, weight, curves_.chance + curve + q);
        if (filled_) {
          share_out(part, subpatterns, table_.chance + row + q, table_.counts + row + q);
          hand_back(part, joins, curves_.counts + curve + q);
        } else {
          integrate(part, subpatterns, table_.chance + row + q);
        }
      }
      joins = subpatterns + 2 * part[SUBPATTERNS];
      weight += part[NODES];
      curve += part[NODES] * part[CATEGORIES] * width_;
      row += part[SUBPATTERNS] * width_;
    }
    return filled_ = true;
  }

 private:
  // Before a part's categories come a row of ones, for no answer, and the nodes' weights.
  static constexpr int FIRST = 2;
  // So few expected persons are left out of the gradient.
  static constexpr double NEGLIGIBLE = 1e-9;

  static std::size_t room(const Parts& parts) {
    std::size_t most = 0;
    for (const Ints& part : parts)
      most = std::max<std::size_t>(most, (FIRST + part[CATEGORIES] + part[PAIRS]) * part[NODES]);
    return most;
  }

  // value_ has a row for each category and pair, and in it a pack for each node.
  IRT_INLINE void multiply(const Ints& part, const int* pairs, const double* weight,
                           const Pack* chance) const {
    const int n = part[NODES], size = part[CATEGORIES], width = width_;
    Pack* const value = value_;
    for (int m = 0; m < n; ++m) {
      value[m] = splat(1);
      value[n + m] = splat(weight[m]);
      for (int r = 0; r < size; ++r) value[(FIRST + r) * n + m] = chance[(m * size + r) * width];
    }
    for (int p = 0, end = part[PAIRS]; p < end; ++p) {
      const Pack *const left = value + pairs[2 * p] * n, *const right = value + pairs[2 * p + 1] * n;
      Pack* const both = value + (FIRST + size + p) * n;
      for (int m = 0; m < n; ++m) both[m] = left[m] * right[m];
    }
  }

  IRT_INLINE void integrate(const Ints& part, const int* halves, Pack* chance) const {
    const int n = part[NODES], width = width_;
    const Pack* const value = value_;
    for (int p = 0, end = part[SUBPATTERNS]; p < end; ++p) {
      const Pack *const left = value + halves[2 * p] * n, *const right = value + halves[2 * p + 1] * n;
      Pack sum = splat(TINY);
      for (int m = 0; m < n; ++m) sum += left[m] * right[m];
      chance[p * width] = sum;
    }
  }

  // Each sub-pattern's expected persons go to the nodes in proportion to the posterior there.
  IRT_INLINE void share_out(const Ints& part, const int* halves, const Pack* chance,
                            const Pack* counts) const {
    const int n = part[NODES], width = width_;
    const Pack* const value = value_;
    Pack* const mass = mass_;
    std::memset(static_cast<void*>(mass), 0,
                sizeof(Pack) * (FIRST + part[CATEGORIES] + part[PAIRS]) * n);
    for (int p = 0, end = part[SUBPATTERNS]; p < end; ++p) {
      if (total(counts[p * width]) < NEGLIGIBLE) continue;
      const Pack share = counts[p * width] / chance[p * width];
      const int left = halves[2 * p] * n, right = halves[2 * p + 1] * n;
      for (int m = 0; m < n; ++m) {
        const Pack persons = share * (value[left + m] * value[right + m]);
        mass[left + m] += persons;
        mass[right + m] += persons;
      }
    }
  }

  IRT_INLINE void hand_back(const Ints& part, const int* pairs, Pack* counts) const {
    const int n = part[NODES], size = part[CATEGORIES], width = width_;
    Pack* const mass = mass_;
    for (int p = part[PAIRS] - 1; p >= 0; --p) {
      const int left = pairs[2 * p] * n, right = pairs[2 * p + 1] * n, both = (FIRST + size + p) * n;
      for (int m = 0; m < n; ++m) {
        const Pack persons = mass[both + m];
        mass[left + m] += persons;
        mass[right + m] += persons;
      }
    }
    for (int m = 0; m < n; ++m)
      for (int r = 0; r < size; ++r) counts[(m * size + r) * width] = mass[(FIRST + r) * n + m];
  }

  const Parts& parts_;
  const int* const joins_;
  const double* const node_weight_;
  const int width_;
  MarginalRows &curves_, &table_;
  Pack *const value_, *const mass_;
  bool filled_ = false;
};

// `source_for` makes what fills the curves' table, which only holds their rows: no pattern uses it.
template <typename MakeSource>
double integrate_passages(const Quadrature& quadrature, int curve_rows, const Parts& parts,
                          const Ints& joins, const Data& node_weight, const Ints& pairs,
                          const Ints& n_rows, const Ints& rows, Scratch& scratch,
                          MakeSource source_for) {
  int subpatterns = 0;
  for (const Ints& part : parts) subpatterns += part[Passages::SUBPATTERNS];
  const Ints none;
  MarginalRows curves(quadrature, curve_rows, none, none, none, false, scratch);
  MarginalRows table(quadrature, subpatterns, pairs, n_rows, rows, false, scratch);
  Passages passages(parts, joins, node_weight, quadrature.width_, curves, table, scratch);
  auto source = source_for(curves);
  run(source);
  run(passages);
  const double log_likelihood = run(table);
  run(passages);
  run(source);
  return log_likelihood;
}

}  // namespace irt

template <typename L, typename W, typename T>
stan::return_type_t<L, W, T> marginal_passage_table(
    const L& table_of_weights, const irt::Ints& n_categories, const irt::Parts& parts,
    const irt::Ints& joins, const irt::Data& node_weight, const irt::Data& grid,
    const W& log_weights, const T& tilts, const irt::Ints& pairs, const irt::Ints& n_rows,
    const irt::Ints& rows, const irt::Data& count, std::ostream*) {
  irt::Operand<stan::plain_type_t<L>> weights(table_of_weights);
  irt::Operand<stan::plain_type_t<W>> log_weight(log_weights);
  irt::Operand<stan::plain_type_t<T>> tilt(tilts);
  irt::Scratch scratch;
  const irt::Quadrature quadrature(grid, log_weight, tilt, count);
  const double value = irt::integrate_passages(
      quadrature, weights.value.cols(), parts, joins, node_weight, pairs, n_rows, rows, scratch,
      [&](irt::MarginalRows& curves) {
        return irt::FromWeights{irt::packs(weights.value.data()), irt::packs(weights.gradient.data()),
                                n_categories, quadrature.width_, curves};
      });
  return irt::node(value, weights, log_weight, tilt);
}

template <typename A, typename D, typename E, typename W, typename T>
stan::return_type_t<A, D, E, W, T> marginal_passages(
    int response, const std::vector<double>& constants, const A& slopes, const D& intercepts,
    const E& all_extras, const irt::Ints& first_extra, const irt::Ints& n_categories,
    const irt::Parts& parts, const irt::Ints& joins, const irt::Data& node_weight,
    const irt::Data& grid, const W& log_weights, const T& tilts, const irt::Ints& pairs,
    const irt::Ints& n_rows, const irt::Ints& rows, const irt::Data& count, std::ostream*) {
  irt::Operand<stan::plain_type_t<A>> a(slopes);
  irt::Operand<stan::plain_type_t<D>> d(intercepts);
  irt::Operand<stan::plain_type_t<E>> extras(all_extras);
  irt::Operand<stan::plain_type_t<W>> log_weight(log_weights);
  irt::Operand<stan::plain_type_t<T>> tilt(tilts);
  irt::ItemCurves::Asymptotes asymptotes{-1, -1, 0};
  if (response == irt::FromItems::DICHOTOMOUS) {
    const int has_upper = constants.size() == 3, has_lower = constants[1] < 0;
    asymptotes = {has_lower - 1, has_upper ? has_lower : -1, constants[1]};
  }
  irt::Scratch scratch;
  const irt::Quadrature quadrature(grid, log_weight, tilt, count);
  const irt::ItemCurves items(a, d, extras, first_extra, n_categories, quadrature, scratch);
  const int width = quadrature.width_;
  irt::Pack* const kept = scratch.unset(items.n_rows * width);
  const double value = irt::integrate_passages(
      quadrature, items.n_rows, parts, joins, node_weight, pairs, n_rows, rows, scratch,
      [&](irt::MarginalRows& curves) {
        return irt::FromItems{response, items, asymptotes, width, curves, kept};
      });
  return irt::node(value, a, d, extras, log_weight, tilt);
}
