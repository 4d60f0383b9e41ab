// The 2PL's log likelihood with ability integrated out, and its gradient.
//
// With logit = a x + d, a pattern's likelihood at ability x is
//     exp(s x + sum of d over right answers) / product over answered items of (1 + exp(a x + d)),
// where s is the sum of a over right answers. The denominator is shared by a form (a set of items),
// and on an even grid exp(s x) is a geometric series, so a pattern needs no exp per grid point.
#pragma once

#include "quadrature.hpp"

namespace irt {

class Marginal2pl : Quadrature {
 public:
  template <typename A, typename D>
  Marginal2pl(const Quadrature& quadrature, Operand<A>& a, Operand<D>& d, const Ints& n_skips,
              const Ints& skips)
      : Quadrature(quadrature), a_(a.value.data()), d_(d.value.data()), grad_a_(a.gradient.data()),
        grad_d_(d.gradient.data()), n_items_(a.value.size()), lowest_(grid_[0][0]),
        spacing_((grid_[width_ - 1][LANES - 1] - lowest_) / (width_ * LANES - 1)),
        reach_(std::max(std::abs(lowest_), std::abs(grid_[width_ - 1][LANES - 1]))),
        n_skips_(n_skips.data()), skip_(skips.data()), any_skips_(!skips.empty()) {}

  // Leaves out the sum of d over right answers, which needs no integral.
  IRT_INLINE double run() {
    tabulate_items();
    double log_likelihood = 0;
    for (const Ints& row : forms_) log_likelihood += integrate_form(Form(row));
    for (int k = 0; k < n_items_; ++k) {
      Pack right = splat(0), moment = splat(0);
      for (int q = 0; q < width_; ++q) {
        const Pack expected = takers_[k * width_ + q] * chance_[k * width_ + q];
        right += expected;
        moment += expected * grid_[q];
      }
      grad_d_[k] -= total(right);
      grad_a_[k] -= total(moment);
    }
    return log_likelihood;
  }

 private:
  // The series is used while its terms span less than e^600, safely inside a double's range.
  static constexpr double SPAN = 600;

  // In three short loops, which the CPU pipelines better than one long one.
  IRT_INLINE void tabulate_items() {
    const int width = width_, size = n_items_ * width;
    Pack *const logit = softplus_, *const small = chance_;
    for (int k = 0; k < n_items_; ++k)
      for (int q = 0; q < width; ++q) logit[k * width + q] = a_[k] * grid_[q] + d_[k];
    for (int i = 0; i < size; ++i) small[i] = exp(smaller(logit[i], -logit[i]));
    if (any_skips_)
      for (int i = 0; i < size; ++i) denominator_[i] = 1 + (logit[i] > 0 ? 1 / small[i] : small[i]);
    for (int i = 0; i < size; ++i) {
      const Pack sum = 1 + small[i];
      chance_[i] = (logit[i] > 0 ? splat(1) : small[i]) / sum;
      softplus_[i] = larger(logit[i], splat(0)) + log(sum);
    }
    for (int k = 0; k < n_items_; ++k)
      peak_[k] = std::max(softplus_[k * width][0], softplus_[(k + 1) * width - 1][LANES - 1]);
  }

  IRT_INLINE double integrate_form(const Form& form) {
    const int n_items = form.n_items, n_patterns = form.n_patterns, n_codes = form.n_codes();
    // The form's shared factor is tilted to the middle of the range of s, to halve the span.
    double middle = 0;
    for (int q = 0; q < width_; ++q) log_shared_[q] = log_weight_[form.group * width_ + q];
    for (int i = 0; i < n_items; ++i) {
      middle += a_[item_[i]] / 2;
      for (int q = 0; q < width_; ++q) log_shared_[q] -= softplus_[item_[i] * width_ + q];
    }
    for (int q = 0; q < width_; ++q) log_shared_[q] += middle * grid_[q];
    const double top = largest(log_shared_, width_);
    for (int q = 0; q < width_; ++q) {
      log_shared_[q] -= top;
      shared_[q] = exp(log_shared_[q]);
      form_takers_[q] = splat(0);
    }
    tabulate_codes(n_items, form.per_code);

    double log_likelihood = 0;
    for (int done = 0; done < n_patterns; done += BATCH)
      log_likelihood += integrate_batch(std::min(BATCH, n_patterns - done), n_codes, middle, top);

    collect_codes(n_items, form.per_code);
    for (int q = 0; q < width_; ++q) grad_log_weight_[form.group * width_ + q] += form_takers_[q];
    for (int i = 0; i < n_items; ++i)
      for (int q = 0; q < width_; ++q) takers_[item_[i] * width_ + q] += form_takers_[q];
    item_ += n_items;
    return log_likelihood;
  }

  // A code stands for the answers to a few items; its entry is their share of s.
  IRT_INLINE void tabulate_codes(int n_items, int bits) {
    for (int first = 0; first < n_items; first += bits) {
      double* slope = code_slope_ + ((first / bits) << bits);
      const int used = std::min(bits, n_items - first);
      slope[0] = 0;
      for (int bit = 0; bit < used; ++bit) {
        const double a = a_[item_[first + bit]];
        for (int c = 0; c < 1 << bit; ++c) slope[(1 << bit) + c] = slope[c] + a;
      }
    }
  }

  // The reverse of tabulate_codes. It leaves the table at zero for the next form.
  IRT_INLINE void collect_codes(int n_items, int bits) {
    for (int first = 0; first < n_items; first += bits) {
      double* gradient = code_gradient_ + ((first / bits) << bits);
      for (int bit = std::min(bits, n_items - first) - 1; bit >= 0; --bit) {
        double sum = 0;
        for (int c = 0; c < 1 << bit; ++c) {
          const double part = gradient[(1 << bit) + c];
          gradient[(1 << bit) + c] = 0;
          gradient[c] += part;
          sum += part;
        }
        grad_a_[item_[first + bit]] += sum;
      }
      gradient[0] = 0;
    }
  }

  IRT_INLINE double integrate_batch(int size, int n_codes, double middle, double top) {
    const int width = width_, n_packs = whole_packs(size);
    alignas(32) double tilt[BATCH] = {}, start[BATCH], ratio[BATCH], count[BATCH] = {};
    alignas(32) double integral[BATCH], moment[BATCH] = {}, scale[BATCH];
    for (int j = 0; j < size; ++j) {
      tilt[j] = (tilt_ ? tilt_[j] : 0) - middle;
      count[j] = count_[j];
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
      if (span < SPAN)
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
      for (int c = 0; c < n_codes; ++c) code_gradient_[code_[j * n_codes + c]] += moment[j];
      for (int i = 0; i < n_skips_[j]; ++i) {
        Pack* const takers = takers_ + *skip_++ * width;
        for (int q = 0; q < width; ++q) takers[q] -= scale[j] * posteriors_[j * width + q];
      }
    }
    finish_batch(size, n_codes, moment);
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
      for (int q = 0; q < width_; ++q) posterior[q] += softplus_[skip[i] * width_ + q];
    return exponentiate(posterior, sums);
  }

  const double *a_, *d_;
  double *grad_a_, *grad_d_;
  const int n_items_;
  const double lowest_, spacing_, reach_;
  const int *n_skips_, *skip_;
  const bool any_skips_;

  Scratch scratch_;
  // Items × grid points. takers_ is the expected number of persons who answered the item there.
  Pack *const softplus_ = scratch_.row(n_items_ * width_),
              *const chance_ = scratch_.row(n_items_ * width_),
              *const takers_ = scratch_.row(n_items_ * width_),
              *const denominator_ = scratch_.row(any_skips_ ? n_items_ * width_ : 0);
  Pack *const log_shared_ = scratch_.row(width_), *const shared_ = scratch_.row(width_),
              *const form_takers_ = scratch_.row(width_),
              *const posteriors_ = scratch_.row(BATCH * width_);
  double *const peak_ = scratch_.doubles(n_items_),
                *const code_slope_ = scratch_.doubles(code_table_size()),
                *const code_gradient_ = scratch_.doubles(code_table_size());
};

}  // namespace irt

template <typename A, typename D, typename W, typename T>
stan::return_type_t<A, D, W, T> marginal_2pl(const A& slopes, const D& intercepts,
                                             const irt::Data& grid, const W& log_weights,
                                             const T& tilts, const std::vector<irt::Ints>& forms,
                                             const irt::Ints& form_items, const irt::Ints& codes,
                                             const irt::Ints& n_skips, const irt::Ints& skips,
                                             const irt::Data& count, std::ostream*) {
  irt::Operand<stan::plain_type_t<A>> a(slopes);
  irt::Operand<stan::plain_type_t<D>> d(intercepts);
  irt::Operand<stan::plain_type_t<W>> log_weight(log_weights);
  irt::Operand<stan::plain_type_t<T>> tilt(tilts);
  irt::Marginal2pl kernel({grid, log_weight, tilt, forms, form_items, codes, count}, a, d, n_skips,
                          skips);
  return irt::node(irt::run(kernel), a, d, log_weight, tilt);
}
