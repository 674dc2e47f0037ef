#pragma once

// Node types that hand their operand on, at most under another element type.

#include <array>
#include <graft/ops/detail/values.hpp>
#include <string_view>

namespace graft {
namespace detail::ops {

/// Exporters write the 0 and 1 of a Range as floats, and cast them.
inline Type with_truncated_values(const Type& result, const Tensor& reals) {
  if (reals.size() > Type::max_values || !holds_sizes(result.element_type())) return result;
  std::vector<Dim> values(reals.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (__builtin_fabs(reals.at(i)) < 0x1p63) values[i] = reals.at<std::int64_t>(i);
  }
  return with_known_values(result, std::move(values));
}

inline Type infer_cast(Node operand, ElementType to) {
  const Type result =
      to == operand.element_type() ? operand.type().without_values() : Type(to, operand.shape());
  if (const auto constant = operand.as<Constant>(); constant && is_floating(constant.element_type()))
    return with_truncated_values(result, *constant);
  if (to != ElementType::boolean) return map_values(result, operand, [](const Dim& value) { return value; });
  return map_values(result, operand, [](const Dim& value) { return 1 - truth_value(equal(value, 0)); });
}

}  // namespace detail::ops

namespace op {

/// `(x) -> y`: The operand itself.
struct Identity : detail::ops::Unary {
  Type infer(Operands x) const {
    return x[0].is<Constant>() ? detail::ops::infer_cast(x[0], x[0].element_type()) : x[0].type();
  }
};

/// How a cast to f8e8m0 rounds.
enum class RoundMode : std::uint8_t { up, down, nearest };

constexpr std::array<std::string_view, 3> enum_names(RoundMode) { return {"up", "down", "nearest"}; }

/// `(x) -> y`: Converts each element to the type `to`.
struct Cast {
  static constexpr Arity arity{1};
  static constexpr Traits traits = Traits::elementwise;

  ElementType to = ElementType::unknown;
  /// Matters only for f8e8m0.
  RoundMode round_mode = RoundMode::up;
  /// Matters only for 8-bit floats.
  bool saturate = true;

  static void attributes(auto& self, auto& visit) {
    visit("to", self.to);
    visit("round_mode", self.round_mode);
    visit("saturate", self.saturate);
  }

  Type infer(Operands x) const { return detail::ops::infer_cast(x[0], to); }
};

/// `(x, like) -> y`: A Cast to the element type of the second operand, whose shape and values do not matter.
struct CastLike {
  static constexpr Arity arity{2};

  /// Matters only for f8e8m0.
  RoundMode round_mode = RoundMode::up;
  /// Matters only for 8-bit floats.
  bool saturate = true;

  static void attributes(auto& self, auto& visit) {
    visit("round_mode", self.round_mode);
    visit("saturate", self.saturate);
  }

  Type infer(Operands x) const { return detail::ops::infer_cast(x[0], x[1].element_type()); }
};

/// `(x, [ratio], [training_mode]) -> (y, mask)`: Drops elements at random in training. Outside training y is
/// x.
struct Dropout {
  static constexpr Arity arity{1, 3};
  static constexpr Traits traits = Traits::unrepeatable;

  std::optional<std::int64_t> seed = {};

  static void attributes(auto& self, auto& visit) { visit("seed", self.seed); }

  Type infer(Operands x) const {
    detail::ops::require_element_count(x[1], 1, "the ratio");
    detail::ops::require_element_count(x[2], 1, "the training mode");
    return Type::tuple({x[0].type().without_values(), Type(ElementType::boolean, x[0].shape())});
  }
};

/// This header's node types. The list may grow.
using ConversionOps = TypeList<Identity, Cast, CastLike, Dropout>;

}  // namespace op
}  // namespace graft
