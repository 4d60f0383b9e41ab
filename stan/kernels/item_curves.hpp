// Category probabilities on the grid for the common response models, and their derivatives.
// stan/functions/response/ has the same models in Stan's language.
#pragma once

#include "quadrature.hpp"

namespace irt {

// The library's is several times slower than exp, and is needed only near 0.
IRT_INLINE double expm1(double x) { return std::abs(x) < 0.01 ? std::expm1(x) : std::exp(x) - 1; }

// One item's probabilities at one pack of points, from log weights that are `stride` apart.
// Returns the logarithm of the weights' sum.
IRT_INLINE Pack softmax(const Pack* weights, Pack* chance, int n_categories, int stride) {
  const int end = n_categories * stride;
  Pack top = weights[0], sum = splat(0);
  for (int i = stride; i < end; i += stride) top = larger(top, weights[i]);
  for (int i = 0; i < end; i += stride) sum += chance[i] = exp(weights[i] - top);
  const Pack share = 1 / sum;
  for (int i = 0; i < end; i += stride) chance[i] *= share;
  return top + log(sum);
}

// Turns derivatives by one item's log probabilities into those by its log weights.
IRT_INLINE void softmax_reverse(const Pack* chance, Pack* counts, int n_categories, int width) {
  const int end = n_categories * width;
  for (int q = 0; q < width; ++q) {
    Pack takers = splat(0);
    for (int i = q; i < end; i += width) takers += counts[i];
    for (int i = q; i < end; i += width) counts[i] -= takers * chance[i];
  }
}

// Each model fills item k's rows, one for each category. Its reverse takes the expected counts in
// those rows, which are the derivatives by the log probabilities.
class ItemCurves {
 public:
  template <typename A, typename D, typename E>
  ItemCurves(Operand<A>& a, Operand<D>& d, Operand<E>& extras, const Ints& first_extra,
             const Ints& n_categories, const Quadrature& quadrature, Scratch& scratch)
      : size(a.value.size()), n_categories(n_categories.data()),
        n_rows(std::accumulate(n_categories.begin(), n_categories.end(), 0)), a(a.value.data()),
        d(d.value.data()), grad_a(a.gradient.data()), grad_d(d.gradient.data()),
        extras_(extras.value.data()), grad_extras_(extras.gradient.data()),
        first_extra_(first_extra.data()), grid_(quadrature.grid_), width_(quadrature.width_),
        cuts_(scratch.doubles(*std::max_element(n_categories.begin(), n_categories.end()))) {}

  // Where the item's asymptotes are among its extras, or -1; and guessing where it is fixed.
  struct Asymptotes {
    int lower, upper;
    double guessing;
  };

  // `kept` takes the two rows of the logistic curve.
  IRT_INLINE void bounded(int k, Asymptotes where, Pack* chance, Pack* kept) const {
    const auto [c, u] = asymptotes(k, where);
    for (int q = 0, w = width_; q < w; ++q) {
      const Pack odds = exp(-a[k] * grid_[q] - d[k]), up = 1 / (1 + odds), down = odds * up;
      chance[q] = (1 - c) * down + (1 - u) * up + TINY;
      chance[w + q] = c * down + u * up + TINY;
      kept[q] = down;
      kept[w + q] = up;
    }
  }

  IRT_INLINE void bounded_reverse(int k, Asymptotes where, const Pack* chance, const Pack* kept,
                                  const Pack* counts) const {
    const auto [c, u] = asymptotes(k, where);
    Pack by_lower = splat(0), by_upper = splat(0);
    Sums by_logit;
    for (int q = 0, w = width_; q < w; ++q) {
      const Pack by_chance = counts[w + q] / chance[w + q] - counts[q] / chance[q];
      by_lower += by_chance * kept[q];
      by_upper += by_chance * kept[w + q];
      by_logit.add(by_chance * kept[q] * kept[w + q], grid_[q]);
    }
    grad_a[k] += (u - c) * total(by_logit.moment);
    grad_d[k] += (u - c) * total(by_logit.mass);
    if (where.lower >= 0) grad_extras_[first(k) + where.lower] += total(by_lower);
    if (where.upper >= 0) grad_extras_[first(k) + where.upper] += total(by_upper);
  }

  // Row s of `above` takes the probability of a score above s.
  IRT_INLINE void graded(int k, Pack* chance, Pack* above) const {
    const int m = set_cuts(k), w = width_;
    Pack* const odds = above + m * w;
    for (int q = 0; q < w; ++q) odds[q] = exp(-a[k] * grid_[q] - d[k]);
    for (int s = 0; s < m; ++s) {
      // logistic(u) - logistic(v) = logistic(u) logistic(-v) (1 - exp(v - u)), even in the tails.
      const double shift = std::exp(cuts_[s]), share = s ? -expm1(-extras_[first(k) + s - 1]) : 1;
      for (int q = 0; q < w; ++q) {
        const Pack against = smaller(shift * odds[q], splat(1 / TINY)), up = 1 / (1 + against);
        chance[s * w + q] = against * up * (s ? share * above[(s - 1) * w + q] : splat(1));
        above[s * w + q] = up;
      }
    }
    for (int q = 0; q < w; ++q) chance[m * w + q] = above[(m - 1) * w + q];
  }

  IRT_INLINE void graded_reverse(int k, const Pack* above, const Pack* counts) const {
    const int m = n_categories[k] - 1, w = width_;
    Pack moment = splat(0);
    for (int s = 0; s < m; ++s) {
      Pack by_logit = splat(0), chosen = splat(0);
      for (int q = 0; q < w; ++q) {
        const Pack lower = counts[s * w + q], upper = counts[(s + 1) * w + q];
        const Pack part = upper - (upper + lower) * above[s * w + q];
        by_logit += part;
        moment += part * grid_[q];
        chosen += lower;
      }
      cuts_[s] = -total(by_logit);
      grad_d[k] -= cuts_[s];
      if (s) grad_extras_[first(k) + s - 1] += total(chosen) / expm1(extras_[first(k) + s - 1]);
    }
    grad_a[k] += total(moment);
    cuts_reverse(k);
  }

  // The log weight of score s is s a x plus a constant. Returns the sum of the constants over
  // `chosen`, the item's answers in each category, if that is given.
  IRT_INLINE double partial_credit_weights(int k, Pack* weights, const double* chosen) const {
    const int m = set_cuts(k), w = width_;
    double constant = 0, sum = 0;
    for (int s = 0; s <= m; ++s) {
      if (s) constant += d[k] - cuts_[s - 1];
      if (chosen) sum += chosen[s] * constant;
      for (int q = 0; q < w; ++q) weights[s * w + q] = s * a[k] * grid_[q] + constant;
    }
    return sum;
  }

  IRT_INLINE void partial_credit_reverse(int k, const Pack* by_weight, const double* chosen) const {
    double by_step = 0;
    for (int s = n_categories[k] - 1; s > 0; --s) {
      Sums sums;
      for (int q = 0; q < width_; ++q) sums.add(by_weight[s * width_ + q], grid_[q]);
      by_step += total(sums.mass) + (chosen ? chosen[s] : 0);
      grad_a[k] += s * total(sums.moment);
      grad_d[k] += by_step;
      cuts_[s - 1] = -by_step;
    }
    cuts_reverse(k);
  }

  const int size, *const n_categories, n_rows;
  const double *const a, *const d;
  double *const grad_a, *const grad_d;

 private:
  IRT_INLINE int first(int k) const { return first_extra_[k] - 1; }

  IRT_INLINE std::pair<double, double> asymptotes(int k, Asymptotes where) const {
    return {where.lower < 0 ? where.guessing : extras_[first(k) + where.lower],
            where.upper < 0 ? 1 : extras_[first(k) + where.upper]};
  }

  // The item's thresholds, in logits from their mean. Returns their number.
  IRT_INLINE int set_cuts(int k) const {
    const int m = n_categories[k] - 1;
    double sum = cuts_[0] = 0;
    for (int s = 1; s < m; ++s) sum += cuts_[s] = cuts_[s - 1] + extras_[first(k) + s - 1];
    for (int s = 0; s < m; ++s) cuts_[s] -= sum / m;
    return m;
  }

  // Here cuts_ holds the derivatives by the thresholds.
  IRT_INLINE void cuts_reverse(int k) const {
    const int m = n_categories[k] - 1;
    double mean = 0, later = 0;
    for (int s = 0; s < m; ++s) mean += cuts_[s] / m;
    for (int s = m - 1; s > 0; --s) grad_extras_[first(k) + s - 1] += later += cuts_[s] - mean;
  }

  const double* const extras_;
  double* const grad_extras_;
  const int* const first_extra_;  // from 1
  const Pack* const grid_;
  const int width_;
  double* const cuts_;
};

}  // namespace irt
