// The log likelihood of any response model with ability integrated out, from a table of log
// probabilities by category and grid point. Its gradient is the table of expected counts.
#pragma once

#include "quadrature.hpp"

namespace irt {

class MarginalTable : Quadrature {
 public:
  MarginalTable(const Quadrature& quadrature, double* table, double* grad_table,
                const Ints& n_categories)
      : Quadrature(quadrature), table_(packs(table)), counts_(packs(grad_table)),
        first_(n_categories.size() + 1) {
    std::partial_sum(n_categories.begin(), n_categories.end(), first_.begin() + 1);
    chance_ = scratch_.row(first_.back() * width_);
  }

  IRT_INLINE double run() {
    normalise();
    double log_likelihood = 0;
    for (const Ints& row : forms_) {
      const Form form(row);
      tabulate_codes(form);
      for (int done = 0; done < form.n_patterns; done += BATCH)
        log_likelihood += integrate_batch(std::min(BATCH, form.n_patterns - done), form.n_codes());
      collect_codes(form);
      item_ += form.n_items;
    }
    // The reverse of normalise.
    for (std::size_t k = 0; k + 1 < first_.size(); ++k) {
      const int end = first_[k + 1] * width_;
      for (int start = first_[k] * width_; start < (first_[k] + 1) * width_; ++start) {
        Pack takers = splat(0);
        for (int i = start; i < end; i += width_) takers += counts_[i];
        for (int i = start; i < end; i += width_) counts_[i] -= takers * chance_[i];
      }
    }
    return log_likelihood;
  }

 private:
  IRT_INLINE void normalise() {
    for (std::size_t k = 0; k + 1 < first_.size(); ++k) {
      const int end = first_[k + 1] * width_;
      for (int start = first_[k] * width_; start < (first_[k] + 1) * width_; ++start) {
        Pack top = table_[start], sum = splat(0);
        for (int i = start; i < end; i += width_) top = larger(top, table_[i]);
        for (int i = start; i < end; i += width_) sum += chance_[i] = exp(table_[i] - top);
        const Pack log_sum = top + log(sum), share = 1 / sum;
        for (int i = start; i < end; i += width_) {
          table_[i] -= log_sum;
          chance_[i] *= share;
        }
      }
    }
  }

  // A code's entry is the sum of its items' rows. A digit past an item's categories is a skip.
  IRT_INLINE void tabulate_codes(const Form& form) {
    const int width = width_;
    for (int c = 0; c < form.n_codes(); ++c) {
      Pack* const entries = code_rows_ + c * form.values() * width;
      for (int q = 0; q < width; ++q) entries[q] = c ? splat(0) : log_weight_[form.group * width + q];
      const int last = std::min((c + 1) * form.per_code, form.n_items);
      for (int i = c * form.per_code, filled = 1; i < last; ++i, filled *= form.base) {
        for (int digit = form.base - 1; digit >= 0; --digit) {
          const Pack* const row = row_of(table_, item_[i], digit);
          for (int e = 0; e < filled; ++e)
            for (int q = 0; q < width; ++q)
              entries[(digit * filled + e) * width + q] = entries[e * width + q] + row[q];
        }
      }
    }
  }

  // The reverse of tabulate_codes. It leaves the table at zero for the next form.
  IRT_INLINE void collect_codes(const Form& form) {
    const int width = width_;
    for (int c = 0; c < form.n_codes(); ++c) {
      Pack* const entries = code_counts_ + c * form.values() * width;
      const int first = c * form.per_code, last = std::min(first + form.per_code, form.n_items);
      int filled = 1;
      for (int i = first + 1; i < last; ++i) filled *= form.base;
      for (int i = last - 1; i >= first; --i, filled /= form.base) {
        for (int digit = 0; digit < form.base; ++digit) {
          Pack* const row = row_of(counts_, item_[i], digit, unused_);
          for (int e = 0; e < filled; ++e) {
            for (int q = 0; q < width; ++q) {
              const Pack part = entries[(digit * filled + e) * width + q];
              entries[(digit * filled + e) * width + q] = splat(0);
              entries[e * width + q] += part;
              row[q] += part;
            }
          }
        }
      }
      for (int q = 0; q < width; ++q) {
        if (c == 0) grad_log_weight_[form.group * width + q] += entries[q];
        entries[q] = splat(0);
      }
    }
  }

  IRT_INLINE Pack* row_of(Pack* table, int item, int digit, Pack* skip = nullptr) const {
    const int row = first_[item] + digit;
    return row < first_[item + 1] ? table + row * width_ : skip ? skip : zeros_;
  }

  IRT_INLINE double integrate_batch(int size, int n_codes) {
    const int width = width_;
    alignas(32) double integral[BATCH], moment[BATCH];
    const Pack* const rows = code_rows_;
    for (int j = 0; j < size; ++j) {
      const int* const code = code_ + j * n_codes;
      const double tilt = tilt_ ? tilt_[j] : 0;
      for (int q = 0; q < width; q += 2) {
        // Two packs at a time halves the index work. An odd width does its last one twice.
        const int next = std::min(q + 1, width - 1);
        Pack one = tilt * grid_[q], two = tilt * grid_[next];
        for (int c = 0; c < n_codes; ++c) {
          one += rows[code[c] * width + q];
          two += rows[code[c] * width + next];
        }
        posteriors_[j * width + q] = one;
        posteriors_[j * width + next] = two;
      }
    }
    double log_likelihood = 0;
    for (int j = 0; j < size; ++j) {
      Sums sums;
      log_likelihood += count_[j] * exponentiate(posteriors_ + j * width, sums);
      integral[j] = total(sums.mass);
      moment[j] = total(sums.moment);
    }
    for (int j = 0; j < size; ++j) {
      const double scale = count_[j] / integral[j];
      Pack* const posterior = posteriors_ + j * width;
      log_likelihood += count_[j] * std::log(integral[j]);
      moment[j] *= scale;
      for (int c = 0; c < n_codes; ++c) {
        Pack* const counts = code_counts_ + code_[j * n_codes + c] * width;
        for (int q = 0; q < width; ++q) counts[q] += scale * posterior[q];
      }
    }
    finish_batch(size, n_codes, moment);
    return log_likelihood;
  }

  Pack *const table_, *const counts_;  // categories × grid points
  Ints first_;                         // each item's first row
  Scratch scratch_;
  Pack *const code_rows_ = scratch_.row(code_table_size() * width_),
              *const code_counts_ = scratch_.row(code_table_size() * width_),
              *const posteriors_ = scratch_.row(BATCH * width_),
              *const zeros_ = scratch_.row(width_), *const unused_ = scratch_.row(width_), *chance_;
};

}  // namespace irt

template <typename L, typename W, typename T>
stan::return_type_t<L, W, T> marginal_table(const L& log_probabilities,
                                            const irt::Ints& n_categories, const irt::Data& grid,
                                            const W& log_weights, const T& tilts,
                                            const std::vector<irt::Ints>& forms,
                                            const irt::Ints& form_items, const irt::Ints& codes,
                                            const irt::Data& count, std::ostream*) {
  irt::Operand<stan::plain_type_t<L>> table(log_probabilities);
  irt::Operand<stan::plain_type_t<W>> log_weight(log_weights);
  irt::Operand<stan::plain_type_t<T>> tilt(tilts);
  irt::MarginalTable kernel({grid, log_weight, tilt, forms, form_items, codes, count},
                            table.value.data(), table.gradient.data(), n_categories);
  return irt::node(irt::run(kernel), table, log_weight, tilt);
}
