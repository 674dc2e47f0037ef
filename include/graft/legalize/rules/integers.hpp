#pragma once

// Calls on integers of a width that a target has no kernel for.

#include <bit>
#include <graft/legalize/rules/types.hpp>

namespace graft::legal {
namespace detail {

/// Of bytes, in a sum of f32.
inline constexpr std::int64_t most_exact_products = 256;
/// Each part of a longer sum takes several calls.
inline constexpr std::int64_t most_parts_of_sum = 1 << 12;

}  // namespace detail

/// A call on integers of 8 or 16 bits runs in i32, and one on u32 in i64. The Cast back wraps as the call
/// would.
struct IntegersAsWider {
  static constexpr auto pattern =
      call<op::Add, op::Sub, op::Mul, op::Div, op::Mod, op::Min, op::Max, op::Abs, op::Neg, op::Sign,
           op::Equal, op::Less, op::LessOrEqual, op::Greater, op::GreaterOrEqual, op::Where, op::ReduceSum,
           op::ReduceMax, op::ReduceMin, op::ArgMax, op::ArgMin, op::TopK, op::Transpose, op::Gather,
           op::Concat, op::Slice, op::Expand, op::Pad, op::Tile, op::Split>(rest<>);

  static bool rewrite(Rewriter& rewriter) {
    return detail::replace_in_wider_types(rewriter, [](Node x) {
      const ElementType type = x.element_type();
      return type == ElementType::u32                          ? ElementType::i64
             : holds(detail::holds_small_integers, x, nullptr) ? ElementType::i32
                                                               : type;
    });
  }
};

/// An integer's Clip needs only the bounds that it has.
struct IntegerClipAsMinMax {
  static constexpr auto pattern = call<op::Clip>(any<"x">(is_integer), or_absent(any<"low">(has_rank(0))),
                                                 or_absent(any<"high">(has_rank(0))));

  static bool rewrite(Node x, Node low, Node high, Rewriter& rewriter) {
    if (low) x = rewriter.call<op::Max>(x, low);
    return rewriter.replace(high ? rewriter.call<op::Min>(x, high) : x);
  }
};

/// Products or quotients by powers of two from a table, in two halves so that each power fits.
struct ShiftByPowers {
  static constexpr auto pattern = call<op::BitShift>(any<"x">, any<"distance">);

  static bool rewrite(Call<op::BitShift> shift, Node x, Node distance, Rewriter& rewriter) {
    const ElementType type = x.element_type(), wide = bit_width(type) < 32 || type == ElementType::i32
                                                          ? ElementType::i32
                                                          : ElementType::i64;
    if (type == ElementType::u64) return rewriter.decline("no signed type holds a u64");
    const std::int64_t width = bit_width(type);
    const Node asked = detail::in_type(rewriter, distance, wide);
    const Node places = rewriter.call<op::Where>(rewriter.call<op::Less>(asked, 0), width,
                                                 rewriter.call<op::Min>(asked, width));
    Node result = detail::in_type(rewriter, x, wide);
    for (const std::int64_t half : {0, 1}) {
      Extents powers = detail::first_axes(static_cast<std::size_t>(width + 1));
      for (std::int64_t& power : powers) power = std::int64_t{1} << (power + half) / 2;
      const Node factor = rewriter.call<op::Gather>(detail::cast(detail::ints(powers), wide), places);
      result = shift->direction == op::ShiftDirection::left ? Node(rewriter.call<op::Mul>(result, factor))
                                                            : rewriter.call<op::FloorDiv>(result, factor);
    }
    return rewriter.replace(detail::in_type(rewriter, result, type));
  }
};

/// A multiple of the divisor is taken apart into runs of 22 bits, which f32 divides exactly.
struct LongDivByPowerOfTwo {
  static constexpr auto pattern =
      call<op::Div>(any<"x">(has_type(ElementType::i64)), constant<"by">(has_rank(0) || has_rank(1)));

  static bool rewrite(Node root, Node x, Constant by, Rewriter& rewriter) {
    const std::int64_t divisor = by->size() == 1 ? by->at<std::int64_t>(0) : 0;
    if (divisor < 1 || !std::has_single_bit(static_cast<std::uint64_t>(divisor)) || root.shape() != x.shape())
      return rewriter.decline("the divisor is no single power of two");
    const auto number = [&](std::int64_t value) { return rewriter.constant(Tensor::scalar(value)); };
    const Node raised = rewriter.call<op::Where>(
        rewriter.call<op::Less>(x, 0),
        rewriter.call<op::Add>(rewriter.call<op::Min>(x, 0), number(divisor - 1)), x);
    Node rest = rewriter.call<op::Sub>(raised, rewriter.call<op::Mod>(raised, number(divisor)));
    std::vector<Node> runs;
    for (const int end : {22, 44}) {
      runs.push_back(rewriter.call<op::Mod>(rest, number(std::int64_t{1} << end)));
      rest = rewriter.call<op::Sub>(rest, runs.back());
    }
    runs.push_back(rest);
    for (Node& run : runs)
      run = detail::in_type(rewriter,
                            rewriter.call<op::Mul>(detail::in_type(rewriter, run, ElementType::f32),
                                                   1 / static_cast<double>(divisor)),
                            ElementType::i64);
    return rewriter.replace(detail::joined<op::Add>(rewriter, runs));
  }
};

/// The depth is cut into parts whose sums f32 holds exactly.
struct IntegerMatMulInFloats {
  static constexpr auto pattern = call<op::MatMulInteger>(rest<"x">).where(detail::on_known_ranks);

  static bool rewrite(Operands x, Rewriter& rewriter) {
    constexpr std::int64_t part = detail::most_exact_products;
    const std::int64_t depth = x[0].shape()[-1].constant().value_or(0);
    if (depth == 0 || x[1].shape().rank() < 2)
      return rewriter.decline("the depth is not static, or the right operand is a list");
    if (depth / part > detail::most_parts_of_sum)
      return rewriter.decline("a depth of ", depth, " would take too many parts");
    std::vector<Node> sums;
    for (std::int64_t start = 0; start < depth; start += part) {
      const Node product = rewriter.call<op::MatMul>(reals_of(rewriter, x, 0, start, start + part),
                                                     reals_of(rewriter, x, 1, start, start + part));
      sums.push_back(rewriter.call(op::Cast{ElementType::i32}, product));
    }
    return rewriter.replace(detail::joined<op::Add>(rewriter, sums));
  }

 private:
  static Node reals_of(Builder& b, Operands x, std::size_t side, std::int64_t start, std::int64_t end) {
    const Node levels = detail::part_of(b, x[side], side == 0 ? -1 : -2, start, end), zero = x[2 + side];
    // So weights stay bytes.
    if (side == 1 && x[1].is<Constant>() && (!zero || (zero.is<Constant>() && zero.shape().rank() < 2)))
      return b.call(op::DequantizeLinear{-1}, levels,
                    Tensor::filled(ElementType::f32, zero ? *zero.shape().extents() : Extents(), 1), zero);
    const Node reals = b.call(op::Cast{ElementType::f32}, levels);
    return zero ? b.call<op::Sub>(reals, detail::zero_points_of_factor(b, x, side, ElementType::f32)) : reals;
  }
};

/// Likewise, in parts of the channels.
struct IntegerConvInFloats {
  static constexpr auto pattern =
      call<op::ConvInteger>(any<"x">(has_static_rank), any<"weights">(detail::has_elements),
                            or_absent(any<"zero">), or_absent(any<"zeros">));

  static bool rewrite(Call<op::ConvInteger> conv, Node x, Node weights, Node zero, Node zeros,
                      Rewriter& rewriter) {
    const Extents sizes = *weights.shape().extents();
    const std::int64_t part = detail::most_exact_products / detail::size_between(sizes, 2);
    if (part == 0 || (part < sizes[1] && conv->group != 1))
      return rewriter.decline("its kernel is too large, or its groups too deep");
    if (sizes[1] / part > detail::most_parts_of_sum)
      return rewriter.decline(sizes[1], " channels would take too many parts");
    const auto reals_of = [&](Node all, Node zero_points, std::int64_t start) -> Node {
      const Node reals = detail::in_type(
          rewriter, part < sizes[1] ? detail::part_of(rewriter, all, 1, start, start + part) : all,
          ElementType::f32);
      return zero_points ? rewriter.call<op::Sub>(reals, detail::along_axis(rewriter, zero_points, reals, 0))
                         : reals;
    };
    std::vector<Node> sums;
    for (std::int64_t start = 0; start < sizes[1]; start += part)
      sums.push_back(rewriter.call(
          op::Cast{ElementType::i32},
          rewriter.call<op::Conv>(*conv, reals_of(x, zero, start), reals_of(weights, zeros, start))));
    return rewriter.replace(detail::joined<op::Add>(rewriter, sums));
  }
};

/// The rules that replace calls on integers of a width that the target has no kernel for. The list may grow.
using IntegerRules = GraphRewrite<IntegersAsWider, IntegerClipAsMinMax, ShiftByPowers, LongDivByPowerOfTwo,
                                  IntegerMatMulInFloats, IntegerConvInFloats>;

}  // namespace graft::legal
