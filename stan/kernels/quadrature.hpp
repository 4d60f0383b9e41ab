// What the two likelihood kernels share: the grid, the population's weights on it, and their place
// in the patterns. irt_core/models/patterns.py describes forms, codes and skips.
#pragma once

#include "autodiff.hpp"

namespace irt {

using Ints = std::vector<int>;
using Data = Eigen::Ref<const Eigen::VectorXd>;

struct Form {
  int n_items, n_patterns, per_code, base, group;

  explicit Form(const Ints& row)
      : n_items(row[0]), n_patterns(row[1]), per_code(row[2]), base(row[3]), group(row[4]) {}

  int n_codes() const { return (n_items + per_code - 1) / per_code; }

  // How many values one code can take.
  int values() const {
    int size = 1;
    for (int i = 0; i < per_code; ++i) size *= base;
    return size;
  }
};

// A posterior's mass and first moment, before they are summed over a pack's lanes.
struct Sums {
  Pack mass = {}, moment = {};

  IRT_INLINE Pack add(Pack density, Pack abilities) {
    mass += density;
    moment += density * abilities;
    return density;
  }
};

struct Quadrature {
  // Patterns go in batches, one step at a time, so that the CPU can overlap their work.
  static constexpr int BATCH = 32;

  template <typename W, typename T>
  Quadrature(const Data& grid, Operand<W>& log_weight, Operand<T>& tilt,
             const std::vector<Ints>& forms, const Ints& form_items, const Ints& codes,
             const Data& count)
      : width_(grid.size() / LANES), grid_(packs(grid.data())),
        log_weight_(packs(log_weight.value.data())),
        grad_log_weight_(packs(log_weight.gradient.data())), forms_(forms),
        item_(form_items.data()), code_(codes.data()), count_(count.data()),
        tilt_(tilt.value.size() ? tilt.value.data() : nullptr), grad_tilt_(tilt.gradient.data()) {}

  int code_table_size() const {
    int size = 0;
    for (const Ints& row : forms_) size = std::max(size, Form(row).n_codes() * Form(row).values());
    return size;
  }

  // Turns logarithms into densities, and returns the logarithm of the factor that it took out.
  IRT_INLINE double exponentiate(Pack* posterior, Sums& sums) const {
    const double top = largest(posterior, width_);
    for (int q = 0; q < width_; ++q) posterior[q] = sums.add(exp(posterior[q] - top), grid_[q]);
    return top;
  }

  // moment holds each pattern's count times its posterior mean.
  IRT_INLINE void finish_batch(int size, int n_codes, const double* moment) {
    code_ += size * n_codes;
    count_ += size;
    if (!tilt_) return;
    grad_tilt_ = std::copy_n(moment, size, grad_tilt_);
    tilt_ += size;
  }

  const int width_;  // packs across the grid
  const Pack *const grid_, *const log_weight_;
  Pack* const grad_log_weight_;
  const std::vector<Ints>& forms_;
  // These advance as forms and patterns are done.
  const int *item_, *code_;
  const double *count_, *tilt_;
  double* grad_tilt_;
};

}  // namespace irt
