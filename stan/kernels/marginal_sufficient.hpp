// The log likelihood of the 2PL and the GPCM with ability integrated out, and its gradient.
//
// The log weight of score y is y a x plus a constant, so a pattern's likelihood at ability x is
//     exp(s x + sum of its constants) / product over answered items of their summed weights,
// where s, the sum of y a, is sufficient. The denominator is shared by a form (a set of items), and
// on an even grid exp(s x) is a geometric series, so a pattern needs no exp per grid point.
#pragma once

#include "item_curves.hpp"
#include "lanes.hpp"

namespace irt {

struct Form {
  int n_items, n_patterns, per_code, base, group, n_codes, values = 1;  // that a code can take

  explicit Form(const Ints& row)
      : n_items(row[0]), n_patterns(row[1]), per_code(row[2]), base(row[3]), group(row[4]),
        n_codes((n_items + per_code - 1) / per_code) {
    for (int i = 0; i < per_code; ++i) values *= base;
  }
};

class MarginalSufficient : Quadrature {
 public:
  MarginalSufficient(const Quadrature& quadrature, const ItemCurves& items, const Data& n_chosen,
                     const std::vector<Ints>& forms, const Ints& form_items, const Ints& codes,
                     const Ints& n_skips, const Ints& skips, Scratch& scratch)
      : Quadrature(quadrature), items_(items), a_(items.a), d_(items.d), grad_a_(items.grad_a),
        grad_d_(items.grad_d), n_items_(items.size), lowest_(grid_[0][0]),
        spacing_((grid_[width_ - 1][LANES - 1] - lowest_) / (width_ * LANES - 1)),
        chosen_(n_chosen.data()), forms_(forms), item_(form_items.data()), code_(codes.data()),
        n_skips_(n_skips.data()), skip_(skips.data()), any_skips_(!skips.empty()),
        binary_(items.n_rows == 2 * n_items_),
        by_series_(binary_ && !any_skips_ && form_items.size() == forms.size() * n_items_ && gentle()),
        scratch_(scratch) {}

  IRT_INLINE double run() {
    double log_likelihood = by_series_ ? tabulate_by_series() : binary_ ? tabulate_binary() : tabulate_rated();
    for (int k = 0; any_skips_ && k < n_items_; ++k)
      peak_[k] = std::max(log_sum_[k * width_][0], log_sum_[(k + 1) * width_ - 1][LANES - 1]);
    for (const Ints& row : forms_) log_likelihood += integrate_form(Form(row));
    if (by_series_)
      collect_by_series();
    else if (binary_)
      collect_binary();
    else
      collect_rated();
    return log_likelihood;
  }

 private:
  // The series is used while its terms span less than e^600, safely inside a double's range.
  static constexpr double SPAN = 600;
  static constexpr int BLOCK = 12;         // items
  static constexpr int MOST_PER_CODE = 8;  // patterns.py keeps a code under 256

  IRT_INLINE bool gentle() const {
    for (int k = 0; k < n_items_; ++k)
      if (!(std::abs(a_[k]) * reach_ + std::abs(d_[k]) < SPAN / BLOCK)) return false;
    return true;
  }

  // The odds of four items, a pack of points at a time. They are a geometric series too.
  struct Odds {
    Pack now[LANES], step[LANES];

    IRT_INLINE Odds(Pack start, Pack ratio) {
      const Pack square = ratio * ratio;
      IRT_UNROLL for (int i = 0; i < LANES; ++i) {
        now[i] = start[i] * Pack{1, ratio[i], square[i], square[i] * ratio[i]};
        step[i] = splat(square[i] * square[i]);
      }
    }

    IRT_INLINE Pack next(int i) {
      const Pack odds = now[i];
      now[i] *= step[i];
      return odds;
    }
  };

  // Where everybody met every item, only the sum of log_sum_ over items counts, so one logarithm
  // serves a block, and nothing is kept for each item. Like the next two, returns the constants.
  IRT_INLINE double tabulate_by_series() {
    const int width = width_, n_packs = whole_packs(n_items_);
    const Lanes lanes{n_items_};
    Pack* const product = shared_;
    for (int p = 0; p < n_packs; ++p) {
      const Pack a = lanes.load(a_, p * LANES);
      first_odds_[p] = lanes.inside(p * LANES, exp(a * lowest_ + lanes.load(d_, p * LANES)));
      odds_ratio_[p] = exp(a * spacing_);
    }
    for (int q = 0; q < width; ++q) log_sum_[q] = splat(0);
    for (int first = 0; first < n_packs; first += BLOCK / LANES) {
      for (int q = 0; q < width; ++q) product[q] = splat(1);
      for (int p = first; p < std::min(first + BLOCK / LANES, n_packs); ++p) {
        Odds odds(first_odds_[p], odds_ratio_[p]);
        for (int q = 0; q < width; ++q)
          product[q] *= (1 + odds.next(0)) * (1 + odds.next(1)) * ((1 + odds.next(2)) * (1 + odds.next(3)));
      }
      for (int q = 0; q < width; ++q) log_sum_[q] += log(product[q]);
    }
    double constants = 0;
    for (int k = 0; k < n_items_; ++k) constants += chosen_[2 * k + 1] * d_[k];
    return constants;
  }

  IRT_INLINE void collect_by_series() {
    const int width = width_;
    const Pack *const takers = takers_, *const grid = grid_;
    for (int first = 0; first < n_items_; first += LANES) {
      Odds odds(first_odds_[first / LANES], odds_ratio_[first / LANES]);
      Sums right[LANES];
      for (int q = 0; q < width; ++q) {
        IRT_UNROLL for (int i = 0; i < LANES; ++i) {
          const Pack own = odds.next(i);
          right[i].add(takers[q] * (own / (1 + own)), grid[q]);
        }
      }
      IRT_UNROLL for (int i = 0; i < LANES; ++i)
        if (first + i < n_items_) collect_right(first + i, right[i]);
    }
  }

  // Three short loops pipeline better than one long one.
  IRT_INLINE double tabulate_binary() {
    const int width = width_, size = n_items_ * width;
    Pack *const logit = log_sum_, *const small = chance_;
    double constants = 0;
    for (int k = 0; k < n_items_; ++k) {
      constants += chosen_[2 * k + 1] * d_[k];
      for (int q = 0; q < width; ++q) logit[k * width + q] = a_[k] * grid_[q] + d_[k];
    }
    for (int i = 0; i < size; ++i) small[i] = exp(smaller(logit[i], -logit[i]));
    if (any_skips_)
      for (int i = 0; i < size; ++i) denominator_[i] = 1 + (logit[i] > 0 ? 1 / small[i] : small[i]);
    for (int i = 0; i < size; ++i) {
      const Pack sum = 1 + small[i];
      chance_[i] = (logit[i] > 0 ? splat(1) : small[i]) / sum;
      log_sum_[i] = larger(logit[i], splat(0)) + log(sum);
    }
    return constants;
  }

  IRT_INLINE double tabulate_rated() {
    const int width = width_;
    double constants = 0;
    for (int k = 0, first = 0; k < n_items_; first += items_.n_categories[k++]) {
      Pack* const chance = chance_ + first * width;
      constants += items_.partial_credit_weights(k, chance, chosen_ + first);
      for (int q = 0; q < width; ++q)
        log_sum_[k * width + q] = softmax(chance + q, chance + q, items_.n_categories[k], width);
    }
    if (any_skips_)
      for (int i = 0; i < n_items_ * width; ++i) denominator_[i] = exp(log_sum_[i]);
    return constants;
  }

  IRT_INLINE void collect_binary() {
    for (int k = 0; k < n_items_; ++k) {
      Sums right;
      for (int q = 0; q < width_; ++q)
        right.add(takers_[k * width_ + q] * chance_[k * width_ + q], grid_[q]);
      collect_right(k, right);
    }
  }

  IRT_INLINE void collect_right(int k, const Sums& expected) {
    grad_d_[k] += chosen_[2 * k + 1] - total(expected.mass);
    grad_a_[k] -= total(expected.moment);
  }

  IRT_INLINE void collect_rated() {
    const int width = width_;
    for (int k = 0, first = 0; k < n_items_; first += items_.n_categories[k++]) {
      Pack* const by_weight = chance_ + first * width;
      for (int s = 1; s < items_.n_categories[k]; ++s)
        for (int q = 0; q < width; ++q) by_weight[s * width + q] *= -takers_[k * width + q];
      items_.partial_credit_reverse(k, by_weight, chosen_ + first);
    }
  }

  IRT_INLINE double integrate_form(const Form& form) {
    const int n_items = form.n_items, n_patterns = form.n_patterns, n_codes = form.n_codes;
    const int only_row = 0, *const row = by_series_ ? &only_row : item_, n_rows = by_series_ ? 1 : n_items;
    // The form's shared factor is tilted to the middle of the range of s, to halve the span.
    double middle = 0;
    for (int q = 0; q < width_; ++q) log_shared_[q] = log_weight_[form.group * width_ + q];
    for (int i = 0; i < n_items; ++i) middle += a_[item_[i]] * (items_.n_categories[item_[i]] - 1) / 2;
    for (int i = 0; i < n_rows; ++i)
      for (int q = 0; q < width_; ++q) log_shared_[q] -= log_sum_[row[i] * width_ + q];
    for (int q = 0; q < width_; ++q) log_shared_[q] += middle * grid_[q];
    const double top = largest(log_shared_, width_);
    for (int q = 0; q < width_; ++q) {
      log_shared_[q] -= top;
      shared_[q] = exp(log_shared_[q]);
      form_takers_[q] = splat(0);
    }
    tabulate_codes(form);

    double log_likelihood = 0;
    for (int done = 0; done < n_patterns; done += BATCH)
      log_likelihood += integrate_batch(std::min(BATCH, n_patterns - done), n_codes, middle, top);

    collect_codes(form);
    for (int q = 0; q < width_; ++q) grad_log_weight_[form.group * width_ + q] += form_takers_[q];
    for (int i = 0; i < n_rows; ++i)
      for (int q = 0; q < width_; ++q) takers_[row[i] * width_ + q] += form_takers_[q];
    item_ += n_items;
    return log_likelihood;
  }

  // A code stands for the answers to a few items; its entry is their share of s.
  IRT_INLINE void tabulate_codes(const Form& form) {
    for (int c = 0; c < form.n_codes; ++c) {
      double* const slope = code_slope_ + c * form.values;
      const int last = std::min((c + 1) * form.per_code, form.n_items);
      slope[0] = 0;
      for (int i = c * form.per_code, filled = 1; i < last; ++i, filled *= form.base) {
        const double a = a_[item_[i]];
        for (int digit = 1; digit < form.base; ++digit)
          for (int e = 0; e < filled; ++e) slope[digit * filled + e] = slope[e] + digit * a;
      }
    }
  }

  // The reverse of tabulate_codes. It leaves the table at zero for the next form.
  IRT_INLINE void collect_codes(const Form& form) {
    for (int c = 0; c < form.n_codes; ++c) {
      double* const gradient = code_gradient_ + c * form.values;
      const int first = c * form.per_code, last = std::min(first + form.per_code, form.n_items);
      int place[MOST_PER_CODE] = {1};
      for (int i = 1; i < last - first; ++i) place[i] = place[i - 1] * form.base;
      for (int i = last - 1; i >= first; --i) {
        const int filled = place[i - first];
        for (int digit = 1; digit < form.base; ++digit) {
          double sum = 0;
          for (int e = 0; e < filled; ++e) {
            const double part = gradient[digit * filled + e];
            gradient[digit * filled + e] = 0;
            gradient[e] += part;
            sum += part;
          }
          grad_a_[item_[i]] += digit * sum;
        }
      }
      gradient[0] = 0;
    }
  }

  IRT_INLINE double integrate_batch(int size, int n_codes, double middle, double top) {
    const int width = width_, n_packs = whole_packs(size);
    alignas(32) double tilt[BATCH], start[BATCH], ratio[BATCH], count[BATCH];
    alignas(32) double integral[BATCH], moment[BATCH], scale[BATCH];
    for (int j = size; j % LANES; ++j) tilt[j] = count[j] = moment[j] = 0;
    for (int j = 0; j < size; ++j) {
      tilt[j] = (tilt_ ? tilt_[done_ + j] : 0) - middle;
      count[j] = count_[done_ + j];
    }
    for (int c = 0; c < n_codes; ++c)
      for (int j = 0; j < size; ++j) tilt[j] += code_slope_[code_[j * n_codes + c]];
    for (int p = 0; p < n_packs; ++p) {
      packs(start)[p] = exp(packs(tilt)[p] * lowest_);
      packs(ratio)[p] = exp(packs(tilt)[p] * spacing_);
      packs(integral)[p] = splat(1);
    }

    double log_likelihood = 0;
    const int* skip = skip_;
    for (int j = 0; j < size; skip += n_skips_[j++]) {
      Pack* const posterior = posteriors_ + j * width;
      double span = 2 * reach_ * std::abs(tilt[j]);
      for (int i = 0; i < n_skips_[j]; ++i) span += peak_[skip[i]];
      Sums sums;
      if (span < SPAN && !n_skips_[j])  // the constant lets the compiler drop a loop
        by_series(start[j], ratio[j], skip, 0, posterior, sums);
      else if (span < SPAN)
        by_series(start[j], ratio[j], skip, n_skips_[j], posterior, sums);
      else
        log_likelihood += count[j] * by_logarithms(tilt[j], skip, n_skips_[j], posterior, sums);
      integral[j] = total(sums.mass);
      moment[j] = total(sums.moment);
    }

    Pack logs = splat(0);
    for (int p = 0; p < n_packs; ++p) {
      logs += packs(count)[p] * (log(packs(integral)[p]) + top);
      packs(scale)[p] = packs(count)[p] / packs(integral)[p];
      packs(moment)[p] *= packs(scale)[p];
    }
    for (int q = 0; q < width; ++q) {
      Pack even = splat(0), odd = splat(0);
      for (int j = 0; j < size; j += 2) {
        even += scale[j] * posteriors_[j * width + q];
        odd += scale[j + 1] * posteriors_[(j + 1) * width + q];
      }
      form_takers_[q] += even + odd;
    }
    for (int j = 0; j < size; ++j) {
      const double own = moment[j];
      for (int c = 0; c < n_codes; ++c) code_gradient_[code_[j * n_codes + c]] += own;
      for (int i = 0; i < n_skips_[j]; ++i) {
        Pack* const takers = takers_ + *skip_++ * width;
        for (int q = 0; q < width; ++q) takers[q] -= scale[j] * posteriors_[j * width + q];
      }
    }
    if (tilt_) std::copy_n(moment, size, grad_tilt_ + done_);
    done_ += size;
    code_ += size * n_codes;
    n_skips_ += size;
    return log_likelihood + total(logs);
  }

  IRT_INLINE void by_series(double start, double ratio, const int* skip, int n_skips,
                            Pack* posterior, Sums& sums) const {
    const int width = width_;
    const Pack *const shared = shared_, *const grid = grid_, *const denominator = denominator_;
    const double square = ratio * ratio;
    Pack term = start * Pack{1, ratio, square, square * ratio};
    for (int q = 0; q < width; ++q, term *= square * square) {
      Pack density = term * shared[q];
      for (int i = 0; i < n_skips; ++i) density *= denominator[skip[i] * width + q];
      posterior[q] = sums.add(density, grid[q]);
    }
  }

  // For long tests and steep items. Returns the logarithm of the factor that it took out.
  IRT_INLINE double by_logarithms(double tilt, const int* skip, int n_skips, Pack* posterior,
                                  Sums& sums) const {
    for (int q = 0; q < width_; ++q) posterior[q] = log_shared_[q] + tilt * grid_[q];
    for (int i = 0; i < n_skips; ++i)
      for (int q = 0; q < width_; ++q) posterior[q] += log_sum_[skip[i] * width_ + q];
    const double top = largest(posterior, width_);
    for (int q = 0; q < width_; ++q) posterior[q] = sums.add(exp(posterior[q] - top), grid_[q]);
    return top;
  }

  int code_table_size() const {
    int size = 0;
    for (const Ints& row : forms_) size = std::max(size, Form(row).n_codes * Form(row).values);
    return size;
  }

  const ItemCurves& items_;
  const double *a_, *d_;
  double *grad_a_, *grad_d_;
  const int n_items_;
  const double lowest_, spacing_, *chosen_;
  const std::vector<Ints>& forms_;
  // These advance as forms and patterns are done.
  const int *item_, *code_, *n_skips_, *skip_;
  int done_ = 0;
  const bool any_skips_, binary_, by_series_;

  Scratch& scratch_;
  // Items × grid points. takers_ is the expected number of persons who answered the item there.
  // chance_ has a row for each category, or for the right answer alone if all items are binary.
  // By series, one row stands for all items, and there is no chance_.
  Pack *const log_sum_ = scratch_.unset((by_series_ ? 1 : n_items_) * width_),
              *const chance_ = scratch_.unset(by_series_ ? 0 : items_.n_rows * width_),
              *const takers_ = scratch_.row((by_series_ ? 1 : n_items_) * width_),
              *const denominator_ = scratch_.unset(any_skips_ ? n_items_ * width_ : 0);
  Pack *const first_odds_ = scratch_.unset(whole_packs(n_items_)),
              *const odds_ratio_ = scratch_.unset(whole_packs(n_items_));
  Pack *const log_shared_ = scratch_.row(width_), *const shared_ = scratch_.row(width_),
              *const form_takers_ = scratch_.row(width_),
              *const posteriors_ = scratch_.row(BATCH * width_);
  double *const peak_ = scratch_.doubles(n_items_),
                *const code_slope_ = scratch_.doubles(code_table_size()),
                *const code_gradient_ = scratch_.doubles(code_table_size());
};

}  // namespace irt

template <typename A, typename D, typename E, typename W, typename T>
stan::return_type_t<A, D, E, W, T> marginal_sufficient(
    const A& slopes, const D& intercepts, const E& gaps, const irt::Ints& first_extra,
    const irt::Ints& n_categories, const irt::Data& n_chosen, const irt::Data& grid,
    const W& log_weights, const T& tilts, const std::vector<irt::Ints>& forms,
    const irt::Ints& form_items, const irt::Ints& codes, const irt::Ints& n_skips,
    const irt::Ints& skips, const irt::Data& count, std::ostream*) {
  irt::Operand<stan::plain_type_t<A>> a(slopes);
  irt::Operand<stan::plain_type_t<D>> d(intercepts);
  irt::Operand<stan::plain_type_t<E>> extras(gaps);
  irt::Operand<stan::plain_type_t<W>> log_weight(log_weights);
  irt::Operand<stan::plain_type_t<T>> tilt(tilts);
  irt::Scratch scratch;
  const irt::Quadrature quadrature(grid, log_weight, tilt, count);
  const irt::ItemCurves items(a, d, extras, first_extra, n_categories, quadrature, scratch);
  irt::MarginalSufficient kernel(quadrature, items, n_chosen, forms, form_items, codes, n_skips,
                                 skips, scratch);
  return irt::node(irt::run(kernel), a, d, extras, log_weight, tilt);
}
