// Joins a kernel that computes its own gradient to Stan's reverse mode.
#pragma once

#include <algorithm>
#include <numeric>
#include <stan/model/model_header.hpp>
#include <vector>

#include "simd.hpp"

namespace irt {

// Zeroed working memory that is kept between evaluations, so that none of them allocates.
class Scratch {
 public:
  Scratch() : blocks_(store()) {}

  double* doubles(std::size_t size) {
    if (next_ == blocks_.size()) blocks_.emplace_back();
    auto& block = blocks_[next_++];
    block.assign(size + 2 * LANES, 0.0);
    const auto address = reinterpret_cast<std::uintptr_t>(block.data());
    return reinterpret_cast<double*>((address + sizeof(Pack) - 1) & ~(sizeof(Pack) - 1));
  }

  Pack* row(std::size_t size) { return packs(doubles(size * LANES)); }

 private:
  static std::vector<std::vector<double>>& store() {
    static thread_local std::vector<std::vector<double>> blocks;
    return blocks;
  }
  std::vector<std::vector<double>>& blocks_;
  std::size_t next_ = 0;
};

// A vector or matrix argument: its values, and room for the derivatives with respect to them.
template <typename T>
struct Operand {
  using Plain = Eigen::Matrix<double, T::RowsAtCompileTime, T::ColsAtCompileTime>;
  stan::arena_t<T> source;
  stan::arena_t<Plain> value, gradient;

  explicit Operand(const T& x)
      : source(x), value(x.rows(), x.cols()), gradient(Plain::Zero(x.rows(), x.cols())) {
    // A copy in every case, so that a kernel may work on it in place.
    Eigen::Map<Plain>(value.data(), x.rows(), x.cols()) = stan::math::value_of(source);
  }

  void propagate(double adjoint) {
    if constexpr (!stan::is_constant<T>::value) source.adj() += adjoint * gradient;
  }
};

// The kernel's result as a single autodiff node.
template <typename... T>
stan::return_type_t<T...> node(double value, Operand<T>... operands) {
  if constexpr (stan::is_constant_all<T...>::value) {
    return value;
  } else {
    return stan::math::make_callback_var(
        value, [=](const auto& result) mutable { (operands.propagate(result.adj()), ...); });
  }
}

}  // namespace irt
