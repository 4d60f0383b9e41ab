// Each group's log mass on the grid, where abilities are not normal.
#pragma once

#include "autodiff.hpp"
#include "skewed.hpp"

namespace irt {

// The flexible shape's increasing curve G, of a normal variable y. Its slope is 1 on the far left,
// and is multiplied by exp(bend) at each of 16 smooth steps, which are one unit of y apart.
struct Warp {
  static constexpr int SIZE = 16, PACKS = SIZE / LANES;
  static constexpr double APART = 0.4;  // in SDs of y

  double slope_after[SIZE], rise[SIZE];
  // These describe the last y that `move` was given. A ramp is the integral of its step.
  double value, slope, curvature;
  Pack ramp[PACKS], step[PACKS];

  explicit Warp(const double* bends) {
    double before = 1;
    for (int k = 0; k < SIZE; before = slope_after[k++]) {
      slope_after[k] = before * std::exp(bends[k]);
      rise[k] = slope_after[k] - before;
    }
  }

  IRT_INLINE void move(double y) {
    Pack values = splat(0), slopes = values, curvatures = values;
    for (int p = 0; p < PACKS; ++p) {
      const Pack past = y + (SIZE - 1) / 2.0 - p * LANES - Pack{0, 1, 2, 3}, size = larger(past, -past);
      const Pack outer = larger(1.5 - size, splat(0)), inner = larger(0.5 - size, splat(0));
      const Pack wide = outer * outer, narrow = 3 * inner * inner, tail = (wide * outer - narrow * inner) / 6;
      ramp[p] = larger(past, splat(0)) + (wide * wide - narrow * inner * inner) / 24;
      step[p] = past > 0 ? 1 - tail : tail;
      values += packs(rise)[p] * ramp[p];
      slopes += packs(rise)[p] * step[p];
      curvatures += packs(rise)[p] * (wide - narrow);
    }
    value = y + total(values);
    slope = 1 + total(slopes);
    curvature = total(curvatures) / 2;
  }
};

// One group's log density, up to a constant, at rising standardised abilities u. A point's row of
// `slopes` takes the derivatives by u, and then by each of the shape's numbers.
struct ShapeDensity {
  enum Family { SKEW_NORMAL = 1, SKEW_T, FLEXIBLE };

  const double *numbers, *u;
  int n_numbers, n_points;
  double *height, *slopes;

  void fill(int family) const {
    if (family == FLEXIBLE) return void(irt::run(*this));
    if (family == SKEW_NORMAL) return skewed(0);
    // The t's distribution function has no closed derivative by its degrees of freedom.
    constexpr double STEP = 1e-6, MOST_LOG = 8;
    skewed(4 + std::exp(std::min(numbers[1] + STEP, MOST_LOG)));
    for (int q = 0; q < n_points; ++q) slopes[3 * q + 2] = height[q];
    skewed(4 + std::exp(std::min(numbers[1], MOST_LOG)));
    for (int q = 0; q < n_points; ++q) slopes[3 * q + 2] = (slopes[3 * q + 2] - height[q]) / STEP;
  }

  IRT_INLINE double run() const { return warped(), 0; }

 private:
  struct Logarithm {
    double value, slope;
  };

  void skewed(double df) const {
    const Centred form(numbers[0], df);
    const double half = (df + 1) / 2;
    const double log_beta = std::lgamma(half) + std::lgamma(0.5) - std::lgamma(half + 0.5);
    for (int q = 0; q < n_points; ++q) {
      const double z = form.shift + form.stretch * u[q];
      const double root = df ? 1 / std::sqrt(df + z * z) : 1, squared = root * root;
      const double lean = form.slant * z * root;
      const Logarithm side = df ? t_below(lean, half, log_beta) : normal_log_below(lean);
      height[q] = side.value + (df ? 2 * half * std::log(root) : -z * z / 2);
      const double by_z = df ? (side.slope * form.slant * df * root - 2 * half * z) * squared
                             : side.slope * form.slant - z;
      double* const row = slopes + q * (1 + n_numbers);
      row[0] = by_z * form.stretch;
      row[1] = by_z * (form.by_shift + form.by_stretch * u[q]) + side.slope * z * root * form.by_slant;
    }
  }

  static Logarithm normal_log_below(double x) {
    if (x > -35) return {std::log(normal_below(x)), normal_height(x) / normal_below(x)};
    const double slope = -x - 1 / (x + 2 / (x + 3 / x));  // Laplace's continued fraction
    return {-x * x / 2 - std::log(slope * std::sqrt(2 * PI)), slope};
  }

  // Of a t with 2 * half degrees of freedom, at x times their root.
  static Logarithm t_below(double x, double half, double log_beta) {
    const double share = 1 / (1 + x * x), log_height = (half + 0.5) * std::log(share) - log_beta;
    if (share > (half + 1) / (half + 2.5)) {
      const double height = std::exp(log_height);
      const double below = 0.5 + x * height * beta_fraction(0.5, half, x * x * share);
      return {std::log(below), height / below};
    }
    const double ratio = std::abs(x) * beta_fraction(half, 0.5, share) / (2 * half);
    if (x < 0) return {log_height + std::log(ratio), 1 / ratio};
    const double height = std::exp(log_height), below = 1 - ratio * height;
    return {std::log(below), height / below};
  }

  // The continued fraction of the incomplete beta function (DLMF 8.17.22), by its convergents.
  static double beta_fraction(double a, double b, double x) {
    double top_before = 0, bottom_before = 1, top = 1;
    for (int m = 0; m < 300; ++m) {
      const double at = a + 2 * m, odd = -(a + m) * (a + b + m) * x / (at * (at + 1));
      const double even = (m + 1) * (b - m - 1) * x / ((at + 1) * (at + 2));
      const double top_odd = top + odd * top_before, bottom_odd = 1 + odd * bottom_before;
      const double scale = 1 / (bottom_odd + even), last = top;
      top = (top_odd + even * top) * scale;
      top_before = top_odd * scale;
      bottom_before = bottom_odd * scale;
      if (std::abs(top - last) < 1e-14 * top) break;
    }
    return top;
  }

  IRT_INLINE void warped() const {
    constexpr int NODES = 65, PACKS = Warp::PACKS;  // half a unit of y apart, for G's mean and SD
    Warp warp(numbers);
    double table[NODES], mean = 0, square = 0;
    Pack mean_by_rise[PACKS] = {}, product[PACKS] = {};
    for (int n = 0; n < NODES; ++n) {
      const double y = (n - NODES / 2) / 2.0, mass = normal_height(Warp::APART * y) * Warp::APART / 2;
      warp.move(y);
      mean += mass * (table[n] = warp.value);
      square += mass * warp.value * warp.value;
      for (int p = 0; p < PACKS; ++p) {
        mean_by_rise[p] += mass * warp.ramp[p];
        product[p] += mass * warp.value * warp.ramp[p];
      }
    }
    const double sd = std::sqrt(square - mean * mean);
    for (int q = 0, n = 0; q < n_points; ++q) {
      // Newton's method inverts G, from a start between two nodes.
      const double x = mean + sd * u[q];
      while (n < NODES - 2 && table[n + 1] < x) ++n;
      double y = (n - NODES / 2 + (x - table[n]) / (table[n + 1] - table[n])) / 2;
      for (int tries = 0; tries < 8; ++tries) {
        warp.move(y);
        const double error = (warp.value - x) / warp.slope;
        if (std::abs(error) < 1e-10) break;
        y -= error;
      }
      const double pull = Warp::APART * Warp::APART * y;
      const double by_x = -(pull + warp.curvature / warp.slope) / warp.slope;
      double *const row = slopes + q * (1 + Warp::SIZE), *const by = row + 1, later = 0;
      height[q] = -pull * y / 2 - std::log(warp.slope);
      row[0] = by_x * sd;
      for (int p = 0; p < PACKS; ++p) {
        const Pack moved = mean_by_rise[p] + (product[p] - mean * mean_by_rise[p]) * (u[q] / sd);
        packs(by)[p] = by_x * (moved - warp.ramp[p]) - warp.step[p] / warp.slope;
      }
      // From the rises to the bends, each of which scales all the later rises.
      for (int k = Warp::SIZE - 1; k >= 0; --k) {
        const double by_rise = by[k];
        by[k] = warp.slope_after[k] * by_rise + later;
        later += warp.rise[k] * by_rise;
      }
    }
  }
};

class ShapedWeights {
 public:
  ShapedWeights(int n_numbers, int n_points, int n_groups)
      : n_numbers_(n_numbers), n_points_(n_points), n_groups_(n_groups),
        u_(kept(1)), mass_(kept(1)), slopes_(kept(1 + n_numbers_)) {}

  void forward(int family, const double* grid, const double* shape, const double* mean,
               const double* sd, double* out) const {
    for (int g = 0, first = 0; g < n_groups_; ++g, first += n_points_) {
      double *const height = out + first, sum = 0;
      for (int q = 0; q < n_points_; ++q) u_[first + q] = (grid[q] - mean[g]) / sd[g];
      ShapeDensity{shape + g * n_numbers_, u_ + first, n_numbers_, n_points_, height, slopes_ + first * (1 + n_numbers_)}
          .fill(family);
      const double top = *std::max_element(height, height + n_points_);
      for (int q = 0; q < n_points_; ++q) sum += mass_[first + q] = std::exp(height[q] - top);
      for (int q = 0; q < n_points_; ++q) {
        mass_[first + q] /= sum;
        height[q] -= top + std::log(sum);
      }
    }
  }

  void reverse(const double* by_out, const double* sd, double* by_shape, double* by_mean, double* by_sd) const {
    for (int g = 0, first = 0; g < n_groups_; ++g, first += n_points_) {
      const double persons = std::accumulate(by_out + first, by_out + first + n_points_, 0.0);
      for (int q = first; q < first + n_points_; ++q) {
        const double excess = by_out[q] - persons * mass_[q], *const row = slopes_ + q * (1 + n_numbers_);
        by_mean[g] -= excess * row[0] / sd[g];
        by_sd[g] -= excess * row[0] * u_[q] / sd[g];
        for (int k = 0; k < n_numbers_; ++k) by_shape[g * n_numbers_ + k] += excess * row[1 + k];
      }
    }
  }

 private:
  // Until the reverse pass is over.
  double* kept(int per_point) const {
    return stan::math::ChainableStack::instance_->memalloc_.alloc_array<double>(n_groups_ * n_points_ * per_point);
  }

  int n_numbers_, n_points_, n_groups_;
  double *u_, *mass_, *slopes_;
};

}  // namespace irt

template <typename S, typename M, typename D>
Eigen::Matrix<stan::return_type_t<S, M, D>, -1, -1> shaped_weights(
    int family, const S& shapes, const M& means, const D& sds, const irt::Data& grid, std::ostream*) {
  irt::Operand<stan::plain_type_t<S>> shape(shapes);
  irt::Operand<stan::plain_type_t<M>> mean(means);
  irt::Operand<stan::plain_type_t<D>> sd(sds);
  const irt::ShapedWeights weights(shape.value.size() / mean.value.size(), grid.size(), mean.value.size());
  Eigen::MatrixXd out(grid.size(), mean.value.size());
  weights.forward(family, grid.data(), shape.value.data(), mean.value.data(), sd.value.data(), out.data());
  return irt::matrix_node<S, M, D>(out, [=](const double* by_out) mutable {
    weights.reverse(by_out, sd.value.data(), shape.gradient.data(), mean.gradient.data(), sd.gradient.data());
    shape.propagate(1);
    mean.propagate(1);
    sd.propagate(1);
  });
}
