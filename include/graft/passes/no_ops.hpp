#pragma once

// Rules that remove calls which give their operand back.

#include <graft/ops/conversion.hpp>
#include <graft/ops/math.hpp>
#include <graft/ops/movement.hpp>
#include <graft/ops/shape.hpp>
#include <graft/ops/strided_slice.hpp>
#include <graft/passes/detail/zero_signs.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

/// Whether an operand is omitted, or provably holds nothing but `value`.
inline bool is_absent_or_all(Node operand, std::int64_t value) {
  const auto values = operand ? known_integers(operand) : Extents();
  return values &&
         std::all_of(values->begin(), values->end(), [&](std::int64_t each) { return each == value; });
}

inline constexpr auto keeps_shape = predicate("the shape of its operand", [](Node call) {
  return equal(call.shape(), call.input(0).shape()) == Truth::yes;
});

inline constexpr auto keeps_element_type = predicate("the element type of its operand", [](Node call) {
  return is_computable(call.element_type()) && call.element_type() == call.input(0).element_type();
});

inline constexpr auto keeps_axes = predicate("the axes left in order", [](Call<op::Transpose> call) {
  if (call->perm.empty()) return call.shape().has_rank(0) || call.shape().has_rank(1);
  return call->perm.front() == 0 && std::is_sorted(call->perm.begin(), call->perm.end());
});

// A Slice that keeps the shape may still reverse an axis, and a Pad may shift one.
inline constexpr auto steps_by_one = predicate(
    "steps of 1", [](Node slice) { return is_absent_or_all(slice.input(slice.is<op::Slice>() ? 4 : 3), 1); });
inline constexpr auto pads_nothing =
    predicate("pads of 0", [](Node pad) { return is_absent_or_all(pad.input(1), 0); });
inline constexpr auto ignores_zero_sign =
    predicate("no use for the sign of a zero", [](Node sum) { return !zero_sign_matters(sum); });

inline constexpr auto not_training =
    predicate("no training mode", [](Node dropout) { return is_absent_or_all(dropout.input(2), 0); });

}  // namespace detail

struct EliminateIdentity {
  static constexpr std::string_view description = "Removes Identity, and Dropout outside training";
  static constexpr auto x = any<"x">;
  static constexpr auto pattern =
      either(call<op::Identity>(x), element(call<op::Dropout>(x, rest<>).where(detail::not_training), 0));
  static constexpr auto replacement = x;
};

/// Adding zero turns -0 into +0, so `x + 0` stays if its result may reach a divisor, a loop or an unknown
/// operator, which could tell the two apart.
struct EliminateNeutralArithmetic {
  static constexpr std::string_view description = "Removes x + 0, x - 0, x * 1, x / 1 and x to the power 1";
  static constexpr auto x = any<"x">;
  static constexpr auto pattern = either(call<op::Add, op::Sub>(x, 0).where(detail::ignores_zero_sign),
                                         call<op::Mul, op::Div, op::Pow>(x, 1));
  static constexpr auto replacement = x;
};

struct EliminateNoOpCast {
  static constexpr std::string_view description = "Removes a cast to the type that its operand has";
  static constexpr auto x = any<"x">;
  static constexpr auto pattern = call<op::Cast, op::CastLike>(x, rest<>).where(detail::keeps_element_type);
  static constexpr auto replacement = x;
};

struct EliminateNoOpReshape {
  static constexpr std::string_view description =
      "Removes Reshape, Flatten, Squeeze, Expand and Tile that keep the shape";
  static constexpr auto x = any<"x">;
  static constexpr auto pattern =
      call<op::Reshape, op::Flatten, op::Squeeze, op::Expand, op::Tile>(x, rest<>).where(detail::keeps_shape);
  static constexpr auto replacement = x;
};

struct EliminateNoOpMovement {
  static constexpr std::string_view description =
      "Removes Transpose, Slice, Pad and Concat that move nothing";
  static constexpr auto x = any<"x">;
  static constexpr auto pattern =
      either(call<op::Transpose>(x).where(detail::keeps_axes),
             call<op::Slice, op::StridedSlice>(x, rest<>).where(detail::keeps_shape&& detail::steps_by_one),
             call<op::Pad>(x, rest<>).where(detail::pads_nothing), call<op::Concat>(x));
  static constexpr auto replacement = x;
};

struct EliminateTuples {
  static constexpr std::string_view description = "Takes a member of a MakeTuple directly";
  static constexpr auto pattern = call<op::TupleGetItem>(call<op::MakeTuple>(rest<"members">));

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    return rewriter.replace(get<"members">(match)[static_cast<std::size_t>(match.root()->index)]);
  }
};

/// The rules that remove a call which does nothing.
using NoOps = GraphRewrite<EliminateIdentity, EliminateNeutralArithmetic, EliminateNoOpCast,
                           EliminateNoOpReshape, EliminateNoOpMovement, EliminateTuples>;

}  // namespace graft::passes
