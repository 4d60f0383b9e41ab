// What the likelihood kernels share: the grid, the population's weights on it, and the patterns'
// counts and tilts. irt_core/models/patterns.py describes how their answers are packed.
#pragma once

#include "autodiff.hpp"

namespace irt {

// Added to a probability that may have underflowed, so that it has a logarithm.
constexpr double TINY = 1e-300;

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
  Quadrature(const Data& grid, Operand<W>& log_weight, Operand<T>& tilt, const Data& count)
      : width_(grid.size() / LANES), n_groups_(log_weight.value.cols()), n_patterns_(count.size()),
        reach_(std::max(std::abs(grid[0]), std::abs(grid[grid.size() - 1]))),
        grid_(packs(grid.data())), log_weight_(packs(log_weight.value.data())),
        grad_log_weight_(packs(log_weight.gradient.data())), count_(count.data()),
        tilt_(tilt.value.size() ? tilt.value.data() : nullptr), grad_tilt_(tilt.gradient.data()) {}

  // A normal's and a skew-normal's are. Heavier tails, or two humps, can give a pattern two peaks.
  bool has_concave_weights() const {
    const int size = width_ * LANES;
    const double* w = reinterpret_cast<const double*>(log_weight_);
    for (int g = 0; g < n_groups_; ++g, w += size)
      for (int q = 2; q < size; ++q)
        if (w[q] + w[q - 2] > 2 * w[q - 1]) return false;
    return true;
  }

  const int width_;  // packs across the grid
  const int n_groups_, n_patterns_;
  const double reach_;
  const Pack *const grid_, *const log_weight_;
  Pack* const grad_log_weight_;
  const double *const count_, *const tilt_;
  double* const grad_tilt_;
};

}  // namespace irt
