// Joins a kernel that computes its own gradient to Stan's reverse mode.
#pragma once

#include <algorithm>
#include <cstring>
#include <numeric>
#include <stan/model/model_header.hpp>
#include <vector>

#include "simd.hpp"

namespace irt {

using Ints = std::vector<int>;
using Data = Eigen::Ref<const Eigen::VectorXd>;

// Working memory that is kept between evaluations, so that none of them allocates. Every Scratch
// hands out the same blocks, so only one may be in use at a time.
class Scratch {
 public:
  Scratch() : blocks_(store()) {}

  Pack* unset(std::size_t size) {
    constexpr std::size_t LINE = 64;  // of the cache, in bytes
    if (next_ == blocks_.size()) blocks_.emplace_back();
    auto& block = blocks_[next_++];
    const std::size_t needed = size * LANES + LINE / sizeof(double);
    if (block.size() < needed) block.resize(needed);
    const auto address = reinterpret_cast<std::uintptr_t>(block.data());
    return reinterpret_cast<Pack*>((address + LINE - 1) & ~(LINE - 1));
  }

  // These two are zeroed.
  Pack* row(std::size_t size) {
    return static_cast<Pack*>(std::memset(unset(size), 0, size * sizeof(Pack)));
  }
  double* doubles(std::size_t size) { return reinterpret_cast<double*>(row(size / LANES + 1)); }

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

// A kernel's matrix. `reverse` is given the derivatives by its entries, column by column.
template <typename... T, typename Reverse>
Eigen::Matrix<stan::return_type_t<T...>, -1, -1> matrix_node(const Eigen::MatrixXd& values, Reverse reverse) {
  if constexpr (stan::is_constant_all<T...>::value) {
    return values;
  } else {
    const int size = values.size();
    Eigen::Matrix<stan::math::var, -1, -1> result(values.rows(), values.cols());
    auto* const entries = stan::math::ChainableStack::instance_->memalloc_.alloc_array<stan::math::vari*>(size);
    for (int i = 0; i < size; ++i) result.data()[i] = entries[i] = new stan::math::vari(values.data()[i], false);
    stan::math::reverse_pass_callback([=]() mutable {
      double* const by_entry = stan::math::ChainableStack::instance_->memalloc_.alloc_array<double>(size);
      for (int i = 0; i < size; ++i) by_entry[i] = entries[i]->adj_;
      reverse(by_entry);
    });
    return result;
  }
}

}  // namespace irt
