// Stan starts each trajectory by evaluating the gradient at its last draw, which the trajectory
// before has just done. Of a usual draw's eight gradients, keeping the latest ones saves one.
#pragma once

#include <array>
#include <stan/model/model_header.hpp>

namespace stan::model {

template <typename Program>
class with_recent_gradients : public model_base_crtp<Program> {
  using Base = model_base_crtp<Program>;

  struct Evaluation {
    Eigen::VectorXd point, gradient;
    double density;
    bool whole = false;  // not after an exception, or where no gradient was asked for
  };
  // A draw comes from the last half of its trajectory, if it can.
  mutable std::array<Evaluation, 8> recent_;
  mutable std::size_t next_ = 0;

 public:
  using Base::Base;
  using Base::log_prob_propto_jacobian;

  math::var log_prob_propto_jacobian(Eigen::Matrix<math::var, -1, 1>& x,
                                     std::ostream* messages) const override {
    arena_t<Eigen::Matrix<math::var, -1, 1>> point(x);
    for (const Evaluation& known : recent_)
      if (known.whole && known.point == point.val())
        return math::make_callback_var(known.density, [point, &known](const auto& result) mutable {
          point.adj() += result.adj() * known.gradient;
        });
    Evaluation& fresh = recent_[next_++ % recent_.size()];
    fresh.whole = false;
    fresh.point = point.val();
    // The reverse pass comes to this last, when the gradient is complete.
    math::reverse_pass_callback([point, &fresh]() mutable {
      fresh.gradient = point.adj();
      fresh.whole = true;
    });
    const math::var density = Base::log_prob_propto_jacobian(x, messages);
    fresh.density = density.val();
    return density;
  }
};

}  // namespace stan::model

// The program's class, which stanc writes, derives from this name.
#define model_base_crtp with_recent_gradients
