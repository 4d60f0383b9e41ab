// The multidimensional log likelihood, with abilities integrated out on each pattern's own nodes.
// It works in single precision, eight nodes at a time: rounding is far below the nodes' own error.
#pragma once

#include "quadrature.hpp"

namespace irt {

typedef float Floats __attribute__((vector_size(32), aligned(4)));
typedef std::int32_t Whole __attribute__((vector_size(32), aligned(4)));

IRT_INLINE float total(Floats x) {
  return ((x[0] + x[4]) + (x[1] + x[5])) + ((x[2] + x[6]) + (x[3] + x[7]));
}

// Level beyond ±30, so that no product of two results overflows or turns subnormal.
IRT_INLINE Floats bounded_exp(Floats x) {
  const Floats limit = Floats{} + 30;
  x = x < limit ? x : limit;
  x = x > -limit ? x : -limit;
  const Floats shifted = x * 1.44269504f + 0x1.8p23f, r = x - (shifted - 0x1.8p23f) * 0.69314718f;
  const Floats r2 = r * r;
  const Floats high = (1 / 24.f + r * (1 / 120.f)) + r2 * (1 / 720.f);
  const Floats series = (1 + r) + r2 * ((1 / 2.f + r * (1 / 6.f)) + r2 * high);
  return (Floats)((Whole)series + ((Whole)shifted << 23));
}

struct NodeProblem {
  const double* items;
  double* gradient;
  int n_items, width;  // width is in packs of eight nodes
  const Ints &cells, &n_cells;
  const double *nodes, *count;
};

template <int D>
class MarginalNodes : NodeProblem {
 public:
  explicit MarginalNodes(const NodeProblem& problem)
      : NodeProblem(problem), signed_(2 * n_items * ROWS) {
    // A wrong answer is a right one to the mirrored item, which has no guessing.
    for (int k = 0; k < n_items; ++k) {
      for (int i = 0; i < ROWS; ++i) {
        signed_[2 * k * ROWS + i] = i == GUESSING ? 0 : -items[k * ROWS + i];
        signed_[(2 * k + 1) * ROWS + i] = items[k * ROWS + i];
      }
      guesses_ |= items[k * ROWS + GUESSING] > 0;
    }
  }

  IRT_INLINE double run() {
    double log_likelihood = 0;
    const int* cell = cells.data();
    for (std::size_t j = 0; j < n_cells.size(); cell += n_cells[j++]) {
      float* const own = reinterpret_cast<float*>(nodes_);
      const int size = (D + 1) * width * 8;
      for (int i = 0; i < size; ++i) own[i] = nodes[j * size + i];
      if (guesses_) {
        weigh<true>(cell, n_cells[j]);
      } else {
        weigh<false>(cell, n_cells[j]);
      }
      log_likelihood += count[j] * normalise(count[j]);
      collect(cell, n_cells[j]);
    }
    for (int k = 0; k < n_items; ++k) {
      for (int i = 0; i < ROWS; ++i) {
        const double wrong = i == GUESSING ? 0 : total(sums_[2 * k * ROWS + i]);
        gradient[k * ROWS + i] = total(sums_[(2 * k + 1) * ROWS + i]) - wrong;
      }
    }
    return log_likelihood;
  }

 private:
  enum { INTERCEPT = D, GUESSING, ROWS };

  // Leaves each node's weight times likelihood as mass_ * exp(the node's last row).
  template <bool guesses>
  IRT_INLINE void weigh(const int* cell, int size) {
    const int packs = width;
    const float* const table = signed_.data();
    Floats *const by_logit = by_logit_, *const by_guessing = by_guessing_;
    for (int q = 0; q < packs; ++q) {
      Floats ability[D], product = Floats{} + 1;
      for (int i = 0; i < D; ++i) ability[i] = nodes_[i * packs + q];
      Whole exponent = {};
      for (int n = 0; n < size; ++n) {
        const float* const item = table + cell[n] * ROWS;
        Floats logit = Floats{} + item[INTERCEPT];
        for (int i = 0; i < D; ++i) logit += item[i] * ability[i];
        const Floats odds = bounded_exp(-logit);
        Floats chance;
        if constexpr (guesses) {
          const Floats lucky = 1 + item[GUESSING] * odds, shared = 1 / (lucky * (1 + odds));
          chance = lucky * shared * lucky;
          by_logit[n * packs + q] = (1 - item[GUESSING]) * odds * shared;
          by_guessing[n * packs + q] = odds * shared * (1 + odds);
        } else {
          chance = 1 / (1 + odds);
          by_logit[n * packs + q] = odds * chance;
        }
        // Moving the product's exponent out as it goes spares a logarithm for every cell.
        const Whole bits = (Whole)(product * chance);
        exponent += (bits >> 23) - 127;
        product = (Floats)((bits & 0x007fffff) | 0x3f800000);
      }
      mass_[q] = product;
      nodes_[D * packs + q] += __builtin_convertvector(exponent, Floats) * 0.69314718f;
    }
  }

  // Turns mass_ into the expected number of persons at each node, and returns the log integral.
  IRT_INLINE double normalise(float persons) {
    const Floats* const logs = nodes_ + D * width;
    Floats tops = logs[0], sum = {};
    for (int q = 1; q < width; ++q) tops = tops > logs[q] ? tops : logs[q];
    float top = tops[0];
    for (int i = 1; i < 8; ++i) top = std::max(top, +tops[i]);
    for (int q = 0; q < width; ++q) sum += mass_[q] *= bounded_exp(logs[q] - top);
    const float integral = total(sum);
    for (int q = 0; q < width; ++q) mass_[q] *= persons / integral;
    return top + std::log(double{integral});
  }

  IRT_INLINE void collect(const int* cell, int size) {
    const int packs = width;
    const bool guesses = guesses_;
    const Floats *const mass = mass_, *const ability = nodes_;
    for (int n = 0; n < size; ++n) {
      Floats part[ROWS] = {};
      for (int q = 0; q < packs; ++q) {
        const Floats pull = mass[q] * by_logit_[n * packs + q];
        for (int i = 0; i < D; ++i) part[i] += pull * ability[i * packs + q];
        part[INTERCEPT] += pull;
        if (guesses) part[GUESSING] += mass[q] * by_guessing_[n * packs + q];
      }
      Floats* const sums = sums_ + cell[n] * ROWS;
      for (int i = 0; i < ROWS; ++i) sums[i] += part[i];
    }
  }

  Floats* row(int size) { return reinterpret_cast<Floats*>(scratch_.row(size)); }

  std::vector<float> signed_;
  bool guesses_ = false;
  Scratch scratch_;
  // by_logit_ and by_guessing_ hold the derivatives of each cell's log chance.
  Floats *const nodes_ = row((D + 1) * width), *const mass_ = row(width),
                *const by_logit_ = row(n_items * width), *const by_guessing_ = row(n_items * width),
                *const sums_ = row(2 * n_items * ROWS);
};

// The largest number of dimensions is MAX_DIMENSIONS in irt_core/models/loadings.py.
template <int D = 6>
double run_nodes(int n_dimensions, const NodeProblem& problem) {
  if constexpr (D > 2) {
    if (n_dimensions < D) return run_nodes<D - 1>(n_dimensions, problem);
  }
  MarginalNodes<D> kernel(problem);
  return run(kernel);
}

}  // namespace irt

template <typename T>
stan::return_type_t<T> marginal_nodes(const T& item_columns, int n_nodes, const irt::Data& nodes,
                                      const irt::Ints& cells, const irt::Ints& n_cells,
                                      const irt::Data& count, std::ostream*) {
  irt::Operand<stan::plain_type_t<T>> items(item_columns);
  const irt::NodeProblem problem{items.value.data(), items.gradient.data(), int(items.value.cols()),
                                 n_nodes / 8, cells, n_cells, nodes.data(), count.data()};
  // The kernel's bounds would hide a NaN from the sampler.
  const double value = irt::run_nodes(items.value.rows() - 2, problem);
  return irt::node(items.value.allFinite() ? value : -INFINITY, items);
}
