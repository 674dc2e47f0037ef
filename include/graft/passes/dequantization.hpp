#pragma once

// Passes that take compression and simulated quantisation out of a model. None of them runs by default.

#include <graft/eval.hpp>
#include <graft/passes/constant_folding.hpp>

namespace graft::passes {
namespace detail {

inline bool is_same_value(Node a, Node b) {
  return a == b || (a.is<Constant>() && b.is<Constant>() && *a.as<Constant>() == *b.as<Constant>());
}

inline constexpr auto shares_levels =
    predicate("the same scale and zero point", [](Call<op::DequantizeLinear> back) {
      const auto there = back.input(0).as<op::QuantizeLinear>();
      const bool along_one_axis = there.input(1).shape().element_count().is(1) ||
                                  (there->axis == back->axis && there->block_size == back->block_size);
      return along_one_axis && is_same_value(there.input(1), back.input(1)) &&
             is_same_value(there.input(2), back.input(2));
    });

}  // namespace detail

struct FoldDequantize {
  static constexpr std::string_view description =
      "Stores f16 and quantised weights as the floats that they stand for";
  static constexpr auto pattern = call<op::Dequantize, op::DequantizeLinear>(rest<>).where(
      predicate("constant operands", detail::is_foldable));

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    return detail::fold(standard_evaluators(), SIZE_MAX, rewriter);
  }
};

struct FoldDensify {
  static constexpr std::string_view description = "Stores sparse weights whole";
  static constexpr auto pattern = call<op::Densify>();

  /// The most bytes that one tensor may take. A few bytes of a file can declare any size.
  std::size_t max_bytes = std::size_t{1} << 31;

  bool rewrite(const auto& /*match*/, Rewriter& rewriter) const {
    return detail::fold(standard_evaluators(), max_bytes, rewriter);
  }
};

struct EliminateFakeQuantization {
  static constexpr std::string_view description =
      "Removes FakeQuant, and quantising that is undone at once; results are no longer rounded or clipped";
  static constexpr PassProperties properties{.off_by_default = true};
  static constexpr auto x = any<"x">(is_float);
  static constexpr auto linear_round_trip =
      call<op::DequantizeLinear>(call<op::QuantizeLinear>(x, rest<>), rest<>);
  static constexpr auto pattern = either(call<op::FakeQuant>(x), call<op::Dequantize>(call<op::Quantize>(x)),
                                         linear_round_trip.where(detail::shares_levels));
  static constexpr auto replacement = x;
};

}  // namespace graft::passes
