// Each group's log mass on the grid, where abilities are not normal.
#pragma once

#include "autodiff.hpp"
#include "skewed.hpp"

namespace irt {

// One group's log density, up to a constant, at standardised abilities u. A point's row of
// `slopes` takes the derivatives by u, and then by each of the shape's numbers.
struct ShapeDensity {
  enum Family { SKEW_NORMAL = 1, SKEW_T, FLEXIBLE };

  const double *numbers, *u;
  int n_numbers, n_points;
  double *height, *slopes;

  void fill(int family) const {
    if (family == FLEXIBLE) return mixture();
    if (family == SKEW_NORMAL) return skewed(0);
    // The t's distribution function has no closed derivative by its degrees of freedom.
    constexpr double STEP = 1e-6, MOST_LOG = 8;
    skewed(4 + std::exp(std::min(numbers[1] + STEP, MOST_LOG)));
    for (int q = 0; q < n_points; ++q) slopes[3 * q + 2] = height[q];
    skewed(4 + std::exp(std::min(numbers[1], MOST_LOG)));
    for (int q = 0; q < n_points; ++q) slopes[3 * q + 2] = (slopes[3 * q + 2] - height[q]) / STEP;
  }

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

  // Normals with even centres and one width. The numbers add to the log shares that give a normal.
  void mixture() const {
    constexpr double APART = 0.4, WIDTH = 0.3, PRECISION = 1 / (WIDTH * WIDTH);
    const double last = APART * (n_numbers - 1) / 2;
    std::vector<double> centre(n_numbers), share(n_numbers);
    double sum = 0, mean = 0, variance = WIDTH * WIDTH;
    for (int k = 0; k < n_numbers; ++k) {
      centre[k] = k * APART - last;
      sum += share[k] = std::exp(numbers[k] - centre[k] * centre[k] / (2 - 2 * WIDTH * WIDTH));
    }
    for (int k = 0; k < n_numbers; ++k) mean += (share[k] /= sum) * centre[k];
    for (int k = 0; k < n_numbers; ++k) variance += share[k] * std::pow(centre[k] - mean, 2);
    const double sd = std::sqrt(variance);
    for (int q = 0; q < n_points; ++q) {
      const double z = mean + sd * u[q], beyond = std::max(std::abs(z) - last, 0.0);
      double *const row = slopes + q * (1 + n_numbers), *const parts = row + 1;
      Pack mass = splat(0), pull = splat(0);
      for (int p = 0; p < n_numbers / LANES; ++p) {
        const Pack gap = packs(centre.data())[p] - z;
        packs(parts)[p] = packs(share.data())[p] * exp((beyond * beyond - gap * gap) * (PRECISION / 2));
        mass += packs(parts)[p];
        pull += packs(parts)[p] * gap;
      }
      const double inverse = 1 / total(mass), by_z = PRECISION * total(pull) * inverse;
      height[q] = -std::log(inverse) - beyond * beyond * PRECISION / 2;
      row[0] = by_z * sd;
      for (int p = 0; p < n_numbers / LANES; ++p) {
        const Pack gap = packs(centre.data())[p] - mean;
        const Pack moves = gap + (gap * gap + WIDTH * WIDTH - variance) * (u[q] / (2 * sd));
        packs(parts)[p] = packs(parts)[p] * inverse + by_z * packs(share.data())[p] * moves;
      }
    }
  }
};

class ShapedWeights {
 public:
  ShapedWeights(const Eigen::Ref<const Eigen::MatrixXd>& basis, const Data& grid, int n_groups)
      : n_numbers_(basis.rows()), n_values_(basis.cols()), n_points_(grid.size()), n_groups_(n_groups),
        basis_(basis.data()), u_(kept(1)), mass_(kept(1)), slopes_(kept(1 + n_numbers_)) {}

  void forward(int family, const double* grid, const double* shape, const double* mean,
               const double* sd, double* out) const {
    for (int g = 0, first = 0; g < n_groups_; ++g, first += n_points_) {
      std::vector<double> numbers(n_numbers_);
      for (int v = 0; v < n_values_; ++v)
        for (int k = 0; k < n_numbers_; ++k) numbers[k] += basis_[v * n_numbers_ + k] * shape[g * n_values_ + v];
      double *const height = out + first, sum = 0;
      for (int q = 0; q < n_points_; ++q) u_[first + q] = (grid[q] - mean[g]) / sd[g];
      ShapeDensity{numbers.data(), u_ + first, n_numbers_, n_points_, height, slopes_ + first * (1 + n_numbers_)}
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
      std::vector<double> by_numbers(n_numbers_);
      for (int q = first; q < first + n_points_; ++q) {
        const double excess = by_out[q] - persons * mass_[q], *const row = slopes_ + q * (1 + n_numbers_);
        by_mean[g] -= excess * row[0] / sd[g];
        by_sd[g] -= excess * row[0] * u_[q] / sd[g];
        for (int k = 0; k < n_numbers_; ++k) by_numbers[k] += excess * row[1 + k];
      }
      for (int v = 0; v < n_values_; ++v)
        for (int k = 0; k < n_numbers_; ++k) by_shape[g * n_values_ + v] += basis_[v * n_numbers_ + k] * by_numbers[k];
    }
  }

 private:
  // Until the reverse pass is over.
  double* kept(int per_point) const {
    return stan::math::ChainableStack::instance_->memalloc_.alloc_array<double>(n_groups_ * n_points_ * per_point);
  }

  int n_numbers_, n_values_, n_points_, n_groups_;
  const double* basis_;
  double *u_, *mass_, *slopes_;
};

}  // namespace irt

template <typename S, typename M, typename D>
Eigen::Matrix<stan::return_type_t<S, M, D>, -1, -1> shaped_weights(
    int family, const S& shapes, const M& means, const D& sds,
    const Eigen::Ref<const Eigen::MatrixXd>& basis, const irt::Data& grid, std::ostream*) {
  irt::Operand<stan::plain_type_t<S>> shape(shapes);
  irt::Operand<stan::plain_type_t<M>> mean(means);
  irt::Operand<stan::plain_type_t<D>> sd(sds);
  const irt::ShapedWeights weights(basis, grid, mean.value.size());
  Eigen::MatrixXd out(grid.size(), mean.value.size());
  weights.forward(family, grid.data(), shape.value.data(), mean.value.data(), sd.value.data(), out.data());
  return irt::matrix_node<S, M, D>(out, [=](const double* by_out) mutable {
    weights.reverse(by_out, sd.value.data(), shape.gradient.data(), mean.gradient.data(), sd.gradient.data());
    shape.propagate(1);
    mean.propagate(1);
    sd.propagate(1);
  });
}
