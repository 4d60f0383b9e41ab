// A right/wrong item's log probabilities under the links other than the logit.
#pragma once

#include "quadrature.hpp"
#include "skewed.hpp"

namespace irt {

// A link's two tails at one value, and the derivatives of the rising one.
struct Tails {
  double down, up, slope, by_skewness;

  static Tails probit(double z) {
    const double tail = normal_below(-std::abs(z));
    return {z > 0 ? tail : 1 - tail, z > 0 ? 1 - tail : tail, normal_height(z), 0};
  }

  static Tails cloglog(double z) {
    const double hazard = std::exp(std::min(z, 7.0)), down = std::exp(-hazard);
    return {down, -std::expm1(-hazard), hazard * down, 0};
  }

  // The thin tail is a difference of two larger numbers, so both get a floor above its error.
  static Tails skew_normal(double x, const Centred& form) {
    constexpr double FLOOR = 1e-10;
    const double z = form.shift + form.stretch * x, slant = form.slant;
    const Tails plain = probit(z), side = probit(slant * z);
    const double owen = std::abs(slant) <= 1
        ? owens_t(z, slant)
        : (slant > 0 ? plain.up * side.down + plain.down * side.up
                     : -plain.up * side.up - plain.down * side.down) / 2 - owens_t(slant * z, 1 / slant);
    const double height = 2 * plain.slope * side.up;
    const double by_slant = -2 * plain.slope * side.slope / (1 + slant * slant);
    return {plain.down + 2 * owen + FLOOR, plain.up - 2 * owen + FLOOR, height * form.stretch,
            height * (form.by_shift + form.by_stretch * x) + by_slant * form.by_slant};
  }

 private:
  // For |a| up to 1. The integrand is even, so these are half of a 24-point Gauss-Legendre rule.
  static double owens_t(double h, double a) {
    static constexpr double NODES[] = {
        0.06405689286260563, 0.1911188674736163, 0.3150426796961634, 0.4337935076260451,
        0.5454214713888396, 0.6480936519369755, 0.7401241915785544, 0.820001985973903,
        0.8864155270044011, 0.9382745520027328, 0.9747285559713095, 0.9951872199970213,
    };
    static constexpr double WEIGHTS[] = {
        0.12793819534675202, 0.12583745634682825, 0.1216704729278033, 0.11550566805372552,
        0.10744427011596556, 0.09761865210411393, 0.0861901615319532, 0.07334648141108016,
        0.05929858491543636, 0.04427743881741941, 0.02853138862893356, 0.01234122979998869,
    };
    Pack sum = splat(0);
    for (int p = 0; p < 3; ++p) {
      const Pack t = a * packs(NODES)[p], square = 1 + t * t;
      sum += packs(WEIGHTS)[p] * exp(square * (-h * h / 2)) / square;
    }
    return a * total(sum) / (2 * PI);
  }
};

// Fills the two columns of `out`. `slopes` takes each entry's derivatives, four in a row: by its
// logit, the lower asymptote, the upper one and the skewness's share.
inline void link_curves(int link, const double* z, int size, double lower, double upper,
                        double share, double* out, double* slopes) {
  enum { PROBIT = 1, CLOGLOG };
  const Centred form(MOST_ASYMMETRY * (2 * share - 1), 0);
  for (int q = 0; q < size; ++q) {
    const Tails t = link == PROBIT ? Tails::probit(z[q])
                    : link == CLOGLOG ? Tails::cloglog(z[q]) : Tails::skew_normal(z[q], form);
    const double wrong = (1 - lower) * t.down + (1 - upper) * t.up + TINY;
    const double right = lower * t.down + upper * t.up + TINY, range = upper - lower;
    const Pack of_right = {range * t.slope, t.down, t.up, range * t.by_skewness * 2 * MOST_ASYMMETRY};
    out[q] = std::log(wrong);
    out[size + q] = std::log(right);
    packs(slopes)[q] = of_right * (-1 / wrong);
    packs(slopes)[size + q] = of_right * (1 / right);
  }
}

}  // namespace irt

template <typename Z, typename E>
Eigen::Matrix<stan::return_type_t<Z, E>, -1, -1> other_links(
    const Z& logits, const E& own_extras, const std::vector<double>& constants, std::ostream*) {
  constexpr int SKEW_NORMAL = 3;
  irt::Operand<stan::plain_type_t<Z>> z(logits);
  irt::Operand<stan::plain_type_t<E>> extras(own_extras);
  const int size = z.value.size(), link = constants[0], last = extras.value.size() - 1;
  const bool has_lower = constants[1] < 0, has_upper = constants.size() == 3, skewed = link == SKEW_NORMAL;
  const double* const own = extras.value.data();
  double* const slopes = stan::math::ChainableStack::instance_->memalloc_.alloc_array<double>(2 * size * irt::LANES);
  Eigen::MatrixXd out(size, 2);
  irt::link_curves(link, z.value.data(), size, has_lower ? own[0] : constants[1], has_upper ? own[last] : 1,
                   skewed ? own[last] : 0.5, out.data(), slopes);
  return irt::matrix_node<Z, E>(out, [=](const double* by_out) mutable {
    irt::Pack sum = irt::splat(0);
    for (int q = 0; q < size; ++q) {
      const irt::Pack both = by_out[q] * irt::packs(slopes)[q] + by_out[size + q] * irt::packs(slopes)[size + q];
      z.gradient.data()[q] = both[0];
      sum += both;
    }
    if (has_lower) extras.gradient.data()[0] = sum[1];
    if (has_upper || skewed) extras.gradient.data()[last] = sum[has_upper ? 2 : 3];
    z.propagate(1);
    extras.propagate(1);
  });
}
