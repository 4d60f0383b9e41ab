// Stan joins strings for an error message at every assignment of a vector, also when there is no
// error: a tenth of a small model's gradient. This overload has the same check without them. It has
// to be declared before Stan's indexing headers, which call it.
#pragma once

#include <stan/math/prim/err/check_size_match.hpp>
#include <stan/math/rev/meta.hpp>

namespace stan::model::internal {

template <typename T, int ROWS, int COLUMNS, typename From, require_eigen_t<From>* = nullptr>
void assign_impl(Eigen::Matrix<T, ROWS, COLUMNS>& x, From&& y, const char* name) {
  if (x.size() && (x.rows() != y.rows() || x.cols() != y.cols())) {
    math::check_size_match("assign rows", name, x.rows(), "right hand side rows", y.rows());
    math::check_size_match("assign columns", name, x.cols(), "right hand side columns", y.cols());
  }
  x = std::forward<From>(y);
}

}  // namespace stan::model::internal
