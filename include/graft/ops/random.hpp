#pragma once

// Node types that draw random numbers. They have no evaluators, since no two runs could be compared:
// only a Session runs them.

#include <graft/ops/detail/values.hpp>

namespace graft {
namespace detail::ops {

/// The base of a node type that fills a tensor of `shape`.
struct ShapedDraw {
  static constexpr Arity arity{0};
  static constexpr Traits traits = Traits::unrepeatable;

  std::vector<std::int64_t> shape = {};
  ElementType dtype = ElementType::f32;
  /// Makes the numbers repeatable.
  std::optional<float> seed = {};

  static void attributes(auto& self, auto& visit) {
    visit("shape", self.shape);
    visit("dtype", self.dtype);
    visit("seed", self.seed);
  }

  Type infer(Operands /*x*/) const {
    element_count(shape);
    return {dtype, Shape(shape)};
  }
};

/// The base of one that fills a tensor of its operand's shape, and by default of its element type.
struct AlikeDraw {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::unrepeatable;

  /// By default that of the operand.
  std::optional<ElementType> dtype = {};
  /// Makes the numbers repeatable.
  std::optional<float> seed = {};

  static void attributes(auto& self, auto& visit) {
    visit("dtype", self.dtype);
    visit("seed", self.seed);
  }

  Type infer(Operands x) const { return {dtype.value_or(x[0].element_type()), x[0].shape()}; }
};

template <class Draw>
struct NormalDraw : Draw {
  float mean = 0;
  float scale = 1;

  static void attributes(auto& self, auto& visit) {
    Draw::attributes(self, visit);
    visit("mean", self.mean);
    visit("scale", self.scale);
  }
};

template <class Draw>
struct UniformDraw : Draw {
  float low = 0;
  float high = 1;

  static void attributes(auto& self, auto& visit) {
    Draw::attributes(self, visit);
    visit("low", self.low);
    visit("high", self.high);
  }
};

}  // namespace detail::ops

namespace op {

/// `() -> y`: A tensor of `shape`, from the normal distribution with `mean` and a deviation of `scale`.
struct RandomNormal : detail::ops::NormalDraw<detail::ops::ShapedDraw> {};
/// `(x) -> y`: A tensor of x's shape, from the normal distribution with `mean` and a deviation of `scale`.
struct RandomNormalLike : detail::ops::NormalDraw<detail::ops::AlikeDraw> {};
/// `() -> y`: A tensor of `shape`, from the uniform distribution between `low` and `high`.
struct RandomUniform : detail::ops::UniformDraw<detail::ops::ShapedDraw> {};
/// `(x) -> y`: A tensor of x's shape, from the uniform distribution between `low` and `high`.
struct RandomUniformLike : detail::ops::UniformDraw<detail::ops::AlikeDraw> {};
/// `(probabilities) -> y`: 1 with the probability that each element gives, and otherwise 0.
struct Bernoulli : detail::ops::AlikeDraw {};

/// This header's node types. The list may grow.
using RandomOps = TypeList<RandomNormal, RandomNormalLike, RandomUniform, RandomUniformLike, Bernoulli>;

}  // namespace op
}  // namespace graft
