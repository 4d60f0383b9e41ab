// Several abilities, integrated out by expectation propagation; docs/computation.md has the method,
// and irt_core/posterior/propagation.py the same steps in NumPy. Each lane holds one pattern.
//
// A site's likelihood is stood in for by exp(shift * x - precision * x^2 / 2). Once these have
// settled, the integral is stationary in them, so its gradient needs no pass back through the sweeps.
#pragma once

#include "item_curves.hpp"

namespace irt {

struct DimensionProblem {
  int n_dimensions, n_sites, n_groups, n_predictors, n_patterns, n_points;
  const double *grid, *axes, *means, *covariances;
  double *grad_axes, *grad_means, *grad_covariances;
  const int *group, *n_answers, *answers;
  const double *predictors, *count;
  // Rows of the grid for every item's categories: probabilities in, and expected counts out.
  const Pack* chance;
  Pack* counts;
};

class MarginalDimensions : DimensionProblem {
 public:
  MarginalDimensions(const DimensionProblem& problem, Scratch& scratch)
      : DimensionProblem(problem), width_(n_points / LANES), spacing_(grid[1] - grid[0]),
        // What is left of the gradient's error has to shrink as the posterior does.
        tolerance_(std::min(0.1 / std::accumulate(count, count + n_patterns, 0.0), 1e-3)),
        sites_(reinterpret_cast<Site*>(scratch.unset(n_sites * sizeof(Site) / sizeof(Pack) + 1))),
        curves_(scratch.unset(2 * n_sites * n_points)), by_lane_(scratch.unset(n_points)) {}

  IRT_INLINE double run() {
    double log_likelihood = 0;
    for (int j = 0; j < n_patterns; j += LANES) {
      start(j);
      for (int sweep = 0; sweep < MAX_SWEEPS; ++sweep) {
        Pack change = splat(0);
        for (int i = 0; i < n_active_; ++i) change = larger(change, update(sites_[i]));
        if (largest(&change, 1) < tolerance_) break;
      }
      log_likelihood += total(weight_ * finish());
    }
    return log_likelihood;
  }

 private:
  // The first is MAX_DIMENSIONS in irt_core/models/latent/loadings.py.
  static constexpr int MOST = 6, MAX_SWEEPS = 12, ANSWERS_PER_RESCALE = 16, POINTS_PER_EXP = 16;

  struct Site {
    Pack precision, shift;
    // From its last update: the normal that it was fitted under, and their product's sum and mean.
    Pack cavity_precision, cavity_mean, sum, mean;
    Pack *curve, *mass;  // its likelihood at each point, and that product
    const int* rows[LANES];
    int size[LANES], index;
  };

  // Sets the patterns' priors, and the likelihood of each site on which they answered anything.
  IRT_INLINE void start(int first) {
    const int n = n_dimensions, n_means = n_groups + n_predictors;
    const int* next[LANES];
    for (int lane = 0; lane < LANES; ++lane) {
      const bool real = first + lane < n_patterns;
      const int j = pattern_[lane] = real ? first + lane : first;
      weight_[lane] = real ? count[j] : 0;
      next[lane] = real ? answers : next[0];
      for (int i = 0; real && i < n_sites; ++i) answers += n_answers[j * n_sites + i];
      for (int r = 0; r < n; ++r) {
        double mean = means[r * n_means + group[j]];
        for (int p = 0; p < n_predictors; ++p)
          mean += means[r * n_means + n_groups + p] * predictors[j * n_predictors + p];
        prior_mean_[r][lane] = mean;
        for (int c = 0; c < n; ++c) covariance_[r][c][lane] = covariances[(group[j] * n + c) * n + r];
      }
    }
    for (int r = 0; r < n; ++r) mean_[r] = prior_mean_[r];
    determinant_ = splat(1);
    log_scale_ = splat(0);
    n_active_ = 0;
    for (int i = 0; i < n_sites; ++i) {
      Site& site = sites_[n_active_];
      int any = 0;
      for (int lane = 0; lane < LANES; ++lane) {
        site.rows[lane] = next[lane];
        any |= site.size[lane] = n_answers[pattern_[lane] * n_sites + i];
        next[lane] += site.size[lane];
      }
      if (!any) continue;
      site.index = i;
      site.precision = site.shift = splat(0);
      site.curve = curves_ + 2 * n_active_++ * n_points;
      site.mass = site.curve + n_points;
      for (int lane = 0; lane < LANES; ++lane) multiply(site, lane);
      for (int q = 0; q < width_; ++q) transpose(by_lane_ + q, width_, site.curve + LANES * q, 1);
    }
  }

  IRT_INLINE void multiply(const Site& site, int lane) {
    const int w = width_, size = site.size[lane], *const rows = site.rows[lane];
    Pack* const product = by_lane_ + lane * w;
    const Pack* const table = chance;
    double scale = 0;
    for (int done = 0;; done += ANSWERS_PER_RESCALE) {
      const int end = std::min(done + ANSWERS_PER_RESCALE, size);
      for (int q = 0; q < w; q += 2) {
        Pack one = done ? product[q] * scale : splat(1), two = done ? product[q + 1] * scale : one;
        for (int k = done; k < end; ++k) {
          one *= table[rows[k] * w + q];
          two *= table[rows[k] * w + q + 1];
        }
        product[q] = one;
        product[q + 1] = two;
      }
      if (end == size) return;
      scale = 1 / (largest(product, w) + TINY);
      log_scale_[lane] -= std::log(scale);
    }
  }

  static IRT_INLINE void transpose(const Pack* in, int in_stride, Pack* out, int out_stride) {
    const Pack a = in[0], b = in[in_stride], c = in[2 * in_stride], d = in[3 * in_stride];
    const Pack e{a[0], b[0], a[2], b[2]}, f{a[1], b[1], a[3], b[3]};
    const Pack g{c[0], d[0], c[2], d[2]}, h{c[1], d[1], c[3], d[3]};
    out[0] = Pack{e[0], e[1], g[0], g[1]};
    out[out_stride] = Pack{f[0], f[1], h[0], h[1]};
    out[2 * out_stride] = Pack{e[2], e[3], g[2], g[3]};
    out[3 * out_stride] = Pack{f[2], f[3], h[2], h[3]};
  }

  // The posterior mean and variance of a site's projection, and its covariance with each ability.
  struct Projection {
    Pack mean, variance, with[MOST];
  };

  IRT_INLINE Projection project(const Site& site) const {
    const int n = n_dimensions;
    const double* const axis = axes + site.index * n;
    Projection x;
    x.mean = x.variance = splat(0);
    for (int r = 0; r < MOST; ++r) x.with[r] = splat(0);
    for (int c = 0; c < n; ++c) {
      if (axis[c] == 0) continue;
      x.mean += axis[c] * mean_[c];
      for (int r = 0; r < MOST; ++r) x.with[r] += axis[c] * covariance_[c][r];
    }
    for (int c = 0; c < n; ++c) x.variance += axis[c] * x.with[c];
    return x;
  }

  // Refits one site to what all the others leave, and returns how far that moved the posterior.
  IRT_INLINE Pack update(Site& site) {
    const Projection x = project(site);
    const double h = spacing_;
    const Pack marginal = 1 / x.variance;
    // The grid would misjudge a narrower normal, so the site is then fitted under a wider one.
    const Pack p = smaller(larger(marginal - site.precision, splat(1e-3)), splat(1.6 / (h * h)));
    const Pack centre = x.mean + (site.precision * x.mean - site.shift) / p;

    // From point to point, a normal density changes by a ratio that itself changes by `bend`.
    const Pack bend = exp(-h * h * p), *const curve = site.curve;
    Pack sum = splat(TINY), first = splat(0), second = first, *const mass = site.mass;
    const double* const points = grid;
    for (int q = 0, size = n_points; q < size;) {
      const Pack apart = points[q] - centre;
      Pack height = exp(-0.5 * p * apart * apart), ratio = exp(-h * p * (apart + h / 2));
      for (const int end = std::min(q + POINTS_PER_EXP, size); q < end; ++q) {
        const double point = points[q];
        const Pack here = curve[q] * height, moment = here * point;
        mass[q] = here;
        sum += here;
        first += moment;
        second += moment * point;
        height *= ratio;
        ratio *= bend;
      }
    }
    const Pack share = 1 / sum, mean = first * share;
    const Pack variance = larger(second * share - mean * mean, splat(h * h / 8));
    // The floor keeps the posterior a distribution, whatever the limits above have done.
    const Pack precision = larger(1 / variance - p, site.precision - 0.99 * marginal);
    const Pack shift = mean * (p + precision) - centre * p, added = precision - site.precision;

    const Pack growth = 1 + added * x.variance, inverse = 1 / growth;
    const Pack step = (shift - site.shift - added * x.mean) * inverse;
    for (int c = 0; c < n_dimensions; ++c) {
      mean_[c] += step * x.with[c];
      const Pack factor = added * inverse * x.with[c];
      for (int r = 0; r < MOST; ++r) covariance_[c][r] -= factor * x.with[r];
    }
    determinant_ *= growth;
    site.precision = precision;
    site.shift = shift;
    site.cavity_precision = p;
    site.cavity_mean = centre;
    site.sum = sum;
    site.mean = mean;
    return step * step * x.variance + (growth - 1) * (growth - 1);
  }

  // Adds to the gradients, and returns the log integrals.
  IRT_INLINE Pack finish() {
    const int n = n_dimensions, n_means = n_groups + n_predictors;
    Pack value = log_scale_ - 0.5 * log(determinant_), by_mean[MOST] = {};
    // The sites' precision matrix T, and the posterior covariance times it.
    Pack precision[MOST][MOST] = {}, product[MOST][MOST] = {};
    for (int i = 0; i < n_active_; ++i) {
      const Site& site = sites_[i];
      const Projection x = project(site);
      const Pack both = site.cavity_precision + site.precision;
      const Pack slope = site.shift - site.precision * x.mean;
      value += log(site.sum * (spacing_ * stan::math::INV_SQRT_TWO_PI))
               + 0.5 * (log(both) - both * site.mean * site.mean + site.shift * x.mean
                        + site.cavity_precision * site.cavity_mean * site.cavity_mean);
      const double* const axis = axes + site.index * n;
      for (int c = 0; c < n; ++c) {
        if (site.index >= n)  // the first sites are the dimensions themselves
          grad_axes[site.index * n + c] +=
              total(weight_ * (slope * mean_[c] - site.precision * x.with[c]));
        if (axis[c] == 0) continue;
        by_mean[c] += axis[c] * slope;
        for (int r = 0; r < n; ++r) {
          precision[c][r] += axis[c] * axis[r] * site.precision;
          product[c][r] += axis[c] * site.precision * x.with[r];
        }
      }
      scatter(site);
    }
    for (int c = 0; c < n; ++c) {
      value += 0.5 * by_mean[c] * prior_mean_[c];
      for (int lane = 0; lane < LANES; ++lane) {
        const double own = weight_[lane] * by_mean[c][lane];
        const int j = pattern_[lane];
        grad_means[c * n_means + group[j]] += own;
        for (int p = 0; p < n_predictors; ++p)
          grad_means[c * n_means + n_groups + p] += own * predictors[j * n_predictors + p];
      }
      // The matrix is symmetric, so its lower triangle takes the upper one's derivatives too.
      for (int r = c; r < n; ++r) {
        Pack twice = by_mean[c] * by_mean[r] - precision[c][r];
        for (int k = 0; k < n; ++k) twice += product[c][k] * precision[r][k];
        twice *= r == c ? 0.5 * weight_ : weight_;
        for (int lane = 0; lane < LANES; ++lane)
          grad_covariances[(group[pattern_[lane]] * n + c) * n + r] += twice[lane];
      }
    }
    return value;
  }

  IRT_INLINE void scatter(const Site& site) {
    const int w = width_;
    const Pack share = weight_ / site.sum;
    Pack* const table = counts;
    for (int q = 0; q < w; ++q) transpose(site.mass + LANES * q, 1, by_lane_ + q, w);
    for (int lane = 0; lane < LANES; ++lane) {
      const int size = site.size[lane], *const rows = site.rows[lane];
      for (int q = 0; q < w; q += 2) {
        const Pack one = share[lane] * by_lane_[lane * w + q];
        const Pack two = share[lane] * by_lane_[lane * w + q + 1];
        for (int k = 0; k < size; ++k) {
          table[rows[k] * w + q] += one;
          table[rows[k] * w + q + 1] += two;
        }
      }
    }
  }

  const int width_;
  const double spacing_, tolerance_;
  Site* const sites_;
  Pack *const curves_, *const by_lane_;
  int n_active_, pattern_[LANES];
  Pack weight_ = {}, determinant_, log_scale_, prior_mean_[MOST] = {}, mean_[MOST];
  Pack covariance_[MOST][MOST] = {};
};

// `run` is called twice: to fill the items' probabilities, and then to take the counts back.
struct DimensionItems {
  // As in stan/functions/response/log_weights.stan.
  enum Response { DICHOTOMOUS = 1, PARTIAL_CREDIT, GRADED };

  int response, width;
  const ItemCurves& items;
  ItemCurves::Asymptotes asymptotes;
  Pack *chance, *counts, *kept;
  bool filled = false;

  IRT_INLINE double run() {
    for (int k = 0, at = 0; k < items.size; at += items.n_categories[k++] * width) {
      const int size = items.n_categories[k];
      if (response == DICHOTOMOUS) {
        if (filled) items.bounded_reverse(k, asymptotes, chance + at, kept + at, counts + at);
        else items.bounded(k, asymptotes, chance + at, kept + at);
      } else if (response == GRADED) {
        if (filled) items.graded_reverse(k, kept + at, counts + at);
        else items.graded(k, chance + at, kept + at);
      } else if (filled) {
        softmax_reverse(chance + at, counts + at, size, width);
        items.partial_credit_reverse(k, counts + at, nullptr);
      } else {
        items.partial_credit_weights(k, chance + at, nullptr);
        for (int q = at; q < at + width; ++q) softmax(chance + q, chance + q, size, width);
      }
    }
    return filled = true;
  }
};

}  // namespace irt

template <typename A, typename D, typename E, typename U, typename M, typename C>
stan::return_type_t<A, D, E, U, M, C> marginal_dimensions(
    int response, const std::vector<double>& constants, const A& slopes, const D& intercepts,
    const E& all_extras, const irt::Ints& first_extra, const irt::Ints& n_categories,
    const irt::Data& grid, const U& site_axes, const M& all_means, const C& all_covariances,
    const irt::Ints& group, const Eigen::Ref<const Eigen::MatrixXd>& predictors,
    const irt::Ints& n_answers, const irt::Ints& answers, const irt::Data& count, std::ostream*) {
  irt::Operand<stan::plain_type_t<A>> a(slopes);
  irt::Operand<stan::plain_type_t<D>> d(intercepts);
  irt::Operand<stan::plain_type_t<E>> extras(all_extras);
  irt::Operand<stan::plain_type_t<U>> axes(site_axes);
  irt::Operand<stan::plain_type_t<M>> means(all_means);
  irt::Operand<stan::plain_type_t<C>> covariances(all_covariances);
  irt::Operand<Eigen::VectorXd> none{Eigen::VectorXd()};
  irt::Scratch scratch;
  const irt::Quadrature quadrature(grid, none, none, count);
  const irt::ItemCurves curves(a, d, extras, first_extra, n_categories, quadrature, scratch);
  const int width = quadrature.width_, size = curves.n_rows * width, n = axes.value.rows();
  const double guessing = constants.empty() ? 0 : constants[1];
  irt::DimensionItems items{response, width, curves, {guessing < 0 ? 0 : -1, -1, guessing},
                            scratch.unset(size), scratch.row(size), scratch.unset(size)};
  irt::MarginalDimensions kernel(
      {n, int(axes.value.cols()), int(covariances.value.cols()) / n, int(predictors.rows()),
       int(count.size()), int(grid.size()), grid.data(), axes.value.data(), means.value.data(),
       covariances.value.data(), axes.gradient.data(), means.gradient.data(),
       covariances.gradient.data(), group.data(), n_answers.data(), answers.data(),
       predictors.data(), count.data(), items.chance, items.counts},
      scratch);
  irt::run(items);
  const double value = irt::run(kernel);
  irt::run(items);
  // The kernel's limits would hide a NaN from the sampler.
  const bool finite = std::isfinite(a.value.sum() + d.value.sum() + extras.value.sum()
                                    + means.value.sum() + covariances.value.sum());
  return irt::node(finite ? value : -INFINITY, a, d, extras, axes, means, covariances);
}
