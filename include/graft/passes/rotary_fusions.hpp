#pragma once

// Fusions into the two node types for rotary position embeddings: ONNX's and Circle's.

#include <graft/ops/circle.hpp>
#include <graft/ops/math.hpp>
#include <graft/passes/detail/attention_operands.hpp>
#include <graft/passes/detail/queries.hpp>
#include <graft/passes/detail/slicing.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

inline bool is_half_of(Node part, Node whole, std::int64_t which) {
  const auto cut = cut_of(part);
  return cut && cut->whole == whole && cut->axis == 3 && part.shape().has_rank(4) &&
         whole.shape()[3] == Dim(cut->end - cut->start) * 2 && cut->start == which * (cut->end - cut->start);
}

inline bool has_equal_halves(const Tensor& table) {
  if (table.rank() == 0 || table.extents().back() % 2 != 0) return false;
  const auto half =
      static_cast<std::size_t>(table.extents().back() / 2 * bit_width(table.element_type()) / 8);
  for (std::span rows = table.bytes(); !rows.empty(); rows = rows.subspan(2 * half)) {
    if (std::memcmp(rows.data(), rows.data() + half, half) != 0) return false;
  }
  return table.size() != 0;
}

/// Whether the call treats each place along its first operand's last axis alike.
inline bool keeps_halves(Node call) {
  const Operands others = call.inputs().after(1);
  if (has(call.op().traits, Traits::elementwise))
    return std::all_of(others.begin(), others.end(), is_one_element);
  if (const auto gather = call.as<op::Gather>())
    return gather->axis == 0 && call.input(0).shape().has_rank(2);
  const auto bounds = call.is<op::Slice>() ? known_slice_bounds(call.inputs()) : std::nullopt;
  return bounds && std::none_of(bounds->begin(), bounds->end(), [&](const SliceBounds& each) {
           return each.axis + 1 == call.shape().rank();
         });
}

/// One half of a table whose last axis provably holds the same twice, under any shape. Else empty.
inline Node half_table(Builder& builder, Node table, int depth = 8) {
  const auto size = table.shape()[-1].constant();
  if (!size || depth == 0 || !is_floating(table.element_type())) return {};
  if (const auto constant = table.as<Constant>())
    return has_equal_halves(*constant) ? sliced(builder, {table, constant->rank() - 1, 0, *size / 2})
                                       : Node();
  if (table.is<op::Concat>()) {
    const bool doubles = table.inputs().size() == 2 && table.input(0) == table.input(1);
    return doubles && table.input(0).shape()[-1].is(*size / 2) ? table.input(0) : Node();
  }
  if (table.inputs().empty() || !table.input(0) || !table.input(0).shape()[-1].is(*size)) return {};
  const bool reshapes = only_reshapes(table);
  const Node half = reshapes || keeps_halves(table) ? half_table(builder, table.input(0), depth - 1) : Node();
  if (!half || reshapes) return half;
  std::vector<Dim> dims = table.input(0).shape().dims();
  dims.back() = *size / 2;
  std::vector<Node> operands = table.inputs().to_vector();
  operands[0] = reshaped_by_constant(builder, half, dims);
  return operands[0] ? builder.call_like(table, operands) : Node();
}

/// As [batch, sequence, pairs]. Runtimes do not broadcast the batch.
inline Node rotary_table(Builder& builder, Node table, Node x) {
  const Shape& shape = x.shape();
  if (!broadcasts_into(table.shape(), {shape[0], 1, shape[2], shape[3]}) || table.shape()[-1] != shape[3] ||
      equal(table.shape()[-2], shape[2]) != Truth::yes)
    return {};
  const Node half = half_table(builder, table);
  const Dim batch = table.shape().has_rank(4) ? table.shape()[0] : 1;
  const Node rows = half ? reshaped_by_constant(builder, half, {batch, shape[2], shape[3] / 2}) : Node();
  return rows ? stretched(builder, rows, 0, x, 0) : Node();
}

/// Whether `part` is the first (0) or the second (1) half of x's last axis, whose size is even.
inline bool is_half_of_last_axis(Node part, Node x, std::int64_t which) {
  const Dim half = x.shape()[-1] / 2;
  std::vector<Dim> dims = x.shape().dims();
  dims.back() = half;
  if (equal(part.shape(), dims) != Truth::yes) return false;
  if (const auto item = part.as<op::TupleGetItem>()) {
    const auto split = part.input(0).as<op::Split>();
    return split && split.input(0) == x && split->num_outputs == 2 && item->index == which;
  }
  const auto corner = part.input(0) == x ? block_corner(part) : std::nullopt;
  return corner && equal(corner->back(), half * which) == Truth::yes;
}

}  // namespace detail

/// The two halves of each table of sines and cosines must be provably equal, and the interleaved form is not
/// matched. The tables are expanded to the batch.
struct FuseRotaryEmbedding {
  static constexpr std::string_view description =
      "x * cos + (-second half, first half) * sin becomes RotaryEmbedding";
  static constexpr auto turned = bind<"turned">(call<op::Concat>(call<op::Neg>(any<"second">), any<"first">));
  static constexpr auto pattern = (turned * any<"sin"> + any<"x">(has_rank(4)) * any<"cos">)
                                      .where(has_type(ElementType::f32) || has_type(ElementType::f16));

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Node x = get<"x">(match);
    if (!detail::is_half_of(get<"first">(match), x, 0) || !detail::is_half_of(get<"second">(match), x, 1) ||
        normalize_axis(get<"turned">(match)->axis, 4) != 3)
      return rewriter.decline("the halves of the last axis do not change places");
    const Node cosines = detail::rotary_table(rewriter, get<"cos">(match), x);
    const Node sines = detail::rotary_table(rewriter, get<"sin">(match), x);
    if (!cosines || !sines)
      return rewriter.decline("a table does not have one row, said twice, for each position");
    return rewriter.replace(rewriter.call<op::RotaryEmbedding>(x, cosines, sines));
  }
};

struct FusePartialRotation {
  static constexpr std::string_view description =
      "RotaryEmbedding itself leaves the end of each head as it is";
  static constexpr auto pattern =
      call<op::Concat>(bind<"rotary">(call<op::RotaryEmbedding>(any<>(has_rank(4)), rest<>).where(used_once)),
                       any<"kept">(has_rank(4)));

  static bool rewrite(Call<op::Concat> joined, Call<op::RotaryEmbedding> rotary, Node kept,
                      Rewriter& rewriter) {
    const auto first = detail::cut_of(rotary.input(0));
    const auto second = detail::cut_of(kept);
    if (!first || !second || first->whole != second->whole || !first->whole.shape().has_rank(4) ||
        first->axis != 3 || second->axis != 3 || normalize_axis(joined->axis, 4) != 3 || first->start != 0 ||
        first->end != second->start || !first->whole.shape()[3].is(second->end))
      return rewriter.decline("the two parts are not the start and the end of one value's heads");
    op::RotaryEmbedding partial = *rotary;
    if (partial.rotary_embedding_dim == 0) partial.rotary_embedding_dim = first->end;
    partial.num_heads = first->whole.shape()[1].constant();  // ONNX Runtime wants it for any rank then
    if (!partial.num_heads) return rewriter.decline("the number of heads is not known");
    std::vector<Node> operands = rotary.inputs().to_vector();
    operands[0] = first->whole;
    return rewriter.replace(rewriter.call(partial, operands));
  }
};

/// It leaves alone tables that vary by position.
struct FuseRoPE {
  static constexpr std::string_view description = "x * cos + rotate_half(x) * sin becomes Circle's RoPE";
  static constexpr auto turned = bind<"turned">(call<op::Concat>(call<op::Neg>(any<>), any<>));
  static constexpr auto pattern = turned * any<"sin"> + any<"x">(is_float && has_rank(4)) * any<"cos">;

  static bool rewrite(Call<op::Concat> turned, Node sin, Node x, Node cos, Rewriter& rewriter) {
    // A graph built in code may yet be saved in any format.
    if (rewriter.target().format() != "circle") return rewriter.decline("only Circle has this operator");
    const Shape& shape = x.shape();
    const std::int64_t length = shape[-1].constant().value_or(0);
    if (length == 0 || length % 2 != 0 || normalize_axis(turned->axis, shape.rank()) + 1 != shape.rank() ||
        !detail::is_half_of_last_axis(turned.input(0).input(0), x, 1) ||
        !detail::is_half_of_last_axis(turned.input(1), x, 0))
      return rewriter.decline(turned, " does not swap the halves of the last axis");
    // Circle's kernels read one row of each table, whatever the position.
    const Shape row{1, 1, 1, length};
    if (sin.shape() != row || cos.shape() != row)
      return rewriter.decline("the tables are not of shape ", row);
    return rewriter.replace(rewriter.call<op::circle::RoPE>(x, sin, cos));
  }
};

}  // namespace graft::passes
