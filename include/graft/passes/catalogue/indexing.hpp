#pragma once

// Passes on broadcasts, gathers and scatters.

#include <graft/ops/conversion.hpp>
#include <graft/ops/generation.hpp>
#include <graft/ops/math.hpp>
#include <graft/ops/ov/edges.hpp>
#include <graft/ops/ov/movement.hpp>
#include <graft/ops/scatter.hpp>
#include <graft/passes/detail/queries.hpp>
#include <graft/passes/detail/relayout.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

inline constexpr auto aligns_last_axes = predicate("NumPy's way to broadcast", [](Node call) {
  return call.is<op::Expand>() || call.as<op::ov::Broadcast>()->mode == op::ov::BroadcastMode::numpy;
});

inline constexpr auto numpy_broadcast =
    bind<"broadcast">(call<op::Expand, op::ov::Broadcast>(rest<>).where(aligns_last_axes));

/// Whether `part` adds nothing to `whole`, given that the two broadcast together at all.
inline bool is_absorbed_by(const Shape& part, const Shape& whole) {
  if (!part.has_rank() || !whole.has_rank() || part.rank() > whole.rank()) return false;
  for (std::int64_t axis = -std::ssize(part.dims()); axis < 0; ++axis) {
    const bool fits = part[axis].is(1) || equal(part[axis], whole[axis]) == Truth::yes;
    if (!fits && at_most(2, whole[axis]) != Truth::yes) return false;
  }
  return true;
}

inline constexpr auto is_one_negative_number =
    predicate("one negative number", [](Constant index) { return index->size() == 1 && index->at(0) < 0; });

inline bool has_no_negative_index(Node indices) {
  while (only_reshapes(indices)) indices = indices.input(0);
  const auto is_at_least_zero = [](Node list) {
    if (const auto numbers = constant_integer_list(list))
      return std::all_of(numbers->begin(), numbers->end(), [](std::int64_t number) { return number >= 0; });
    const auto values = known_values(list);
    return values && std::all_of(values->begin(), values->end(), is_nonnegative);
  };
  if (indices.is<op::Range>())
    return is_at_least_zero(indices.input(0)) && is_at_least_zero(indices.input(2));
  using enum ElementType;
  const ElementType type = indices.element_type();
  return type == u8 || type == u16 || type == u32 || type == u64 || is_at_least_zero(indices);
}

/// Whether the updates are whole slices along `axis`, and `indices`, before they are broadcast, have one
/// entry for each slice.
inline bool scatters_whole_slices(const Shape& data, const Shape& indices, const Shape& updates,
                                  std::int64_t axis) {
  if (!data.has_rank() || !indices.has_rank() || !updates.has_rank(data.rank())) return false;
  const std::int64_t rank = std::ssize(data.dims());
  for (std::int64_t other = -rank; other < 0; ++other) {
    const Dim count = other < -std::ssize(indices.dims()) ? Dim(1) : indices[other];
    const bool is_axis = other == axis || other + rank == axis;
    if (equal(count, is_axis ? updates[other] : Dim(1)) != Truth::yes) return false;
    if (!is_axis && equal(updates[other], data[other]) != Truth::yes) return false;
  }
  return true;
}

/// The indices as i64, reshaped to a `target` of -1 and then ones.
inline Node flat_indices(Builder& builder, Node indices, Extents target) {
  if (const auto numbers = constant_integer_list(indices)) {
    target[0] = std::ssize(*numbers);
    return builder.constant(Tensor::of(std::move(target), *numbers));
  }
  if (indices.element_type() != ElementType::i64) indices = builder.call(op::Cast{ElementType::i64}, indices);
  return builder.call<op::Reshape>(indices, integer_list(builder, target));
}

}  // namespace detail

struct BroadcastElementwiseFusion {
  static constexpr Synopsis synopsis{"Arithmetic on a Broadcast that the other operand makes needless",
                                     "the same on the Broadcast's operand", Exactness::exact};
  static constexpr auto arithmetic = [](const auto& left, const auto& right) {
    return call<op::Add, op::Sub, op::Mul, op::Div, op::FloorDiv, op::Mod, op::Pow, op::Min, op::Max,
                op::SquaredDifference>(left, right);
  };
  static constexpr auto pattern =
      either(arithmetic(detail::numpy_broadcast, any<>), arithmetic(any<>, detail::numpy_broadcast));

  static bool rewrite(Node root, Node broadcast, Rewriter& rewriter) {
    const std::size_t place = root.input(0) == broadcast ? 0 : 1;
    const Shape& other = root.input(1 - place).shape();
    const auto target = broadcast.is<op::Expand>() ? known_values(broadcast.input(1)) : std::nullopt;
    if (!detail::is_absorbed_by(broadcast.shape(), other) &&
        !(target && equal(Shape(*target), other) == Truth::yes))
      return rewriter.decline("the broadcast may enlarge the result");
    return rewriter.replace(detail::with_operand(rewriter, root, place, broadcast.input(0)));
  }
};

struct EliminateUnsqueezeGather {
  static constexpr Synopsis synopsis{"Gather of index 0 along the axis that an Unsqueeze added",
                                     "the operand", Exactness::exact};
  static constexpr auto unsqueeze = call<op::Unsqueeze>(any<"x">, constant<>).where(used_once);
  static constexpr auto along_new_axis =
      predicate("a Gather along the one new axis", [](Call<op::Gather> gather) {
        const Extents added = *detail::constant_integer_list(gather.input(0).input(1));
        const std::int64_t rank = std::ssize(gather.input(0).shape().dims());
        const auto from_start = [&](std::int64_t axis) { return axis < 0 ? axis + rank : axis; };
        return added.size() == 1 && from_start(added[0]) == from_start(gather->axis);
      });
  static constexpr auto pattern =
      call<op::Gather>(unsqueeze, number(0).where(has_rank(0))).where(along_new_axis);
  static constexpr auto replacement = any<"x">;
};

struct ConvertScatterElementsToScatter {
  static constexpr Synopsis synopsis{"ScatterElements whose indices are a broadcast list",
                                     "ScatterUpdate, or ScatterND along axis 0", Exactness::exact,
                                     "ONNX, OpenVINO"};
  static constexpr auto pattern =
      detail::with_fallback(call<op::ScatterElements>(any<>, detail::numpy_broadcast, any<>));
  static constexpr auto takes = names<"broadcast", "fallback">;

  static bool rewrite(Call<op::ScatterElements> scatter, Node broadcast, Node as_scatter_nd,
                      Rewriter& rewriter) {
    const Node indices = broadcast.input(0);
    const Node data = scatter.input(0);
    const Node updates = scatter.input(2);
    if (scatter->reduction != op::ScatterReduction::none) return rewriter.decline("the updates are combined");
    if (!detail::scatters_whole_slices(data.shape(), indices.shape(), updates.shape(), scatter->axis))
      return rewriter.decline("the updates are not whole slices with one index each");
    if (!detail::has_no_negative_index(indices)) return rewriter.decline("an index may be negative");
    if (as_scatter_nd && normalize_axis(scatter->axis, data.shape().rank()) != 0)
      return rewriter.decline("this format can scatter whole slices only along axis 0");
    if (as_scatter_nd)
      return rewriter.replace(
          rewriter.call<op::ScatterND>(data, detail::flat_indices(rewriter, indices, {-1, 1}), updates));
    return rewriter.replace(rewriter.call(op::ov::ScatterUpdate{scatter->axis}, data,
                                          detail::flat_indices(rewriter, indices, {-1}), updates));
  }
};

struct ConvertGather0D {
  static constexpr Synopsis synopsis{"Gather with a scalar index", "Squeeze of a Gather with a list of one",
                                     Exactness::exact};
  static constexpr auto pattern = call<op::Gather, op::ov::GatherOrZero>(any<>, any<>(has_rank(0)));

  static bool rewrite(Node gather, Rewriter& rewriter) {
    const auto or_zero = gather.as<op::ov::GatherOrZero>();
    const std::int64_t axis = or_zero ? or_zero->axis : gather.as<op::Gather>()->axis;
    const Node index = gather.input(1);
    const Node list = index.is<Constant>()
                          ? Node(rewriter.constant(index.as<Constant>()->reshaped({1})))
                          : rewriter.call<op::Unsqueeze>(index, detail::integer_list(rewriter, {0}));
    const Node gathered = detail::with_operand(rewriter, gather, 1, list);
    return rewriter.replace(rewriter.call<op::Squeeze>(gathered, detail::integer_list(rewriter, {axis})));
  }
};

struct GatherNegativeConstIndicesNormalize {
  static constexpr Synopsis synopsis{"Gather with one negative constant index",
                                     "the same with the index counted from the start", Exactness::exact};
  static constexpr auto pattern =
      call<op::Gather, op::ov::BatchGather>(any<>, constant<"index">(detail::is_one_negative_number));

  static bool rewrite(Node root, Constant index, Rewriter& rewriter) {
    const auto plain = root.as<op::Gather>();
    const std::int64_t axis = plain ? plain->axis : root.as<op::ov::BatchGather>()->axis;
    const auto size = root.input(0).shape()[axis].constant();
    if (!size) return rewriter.decline("the size of the axis is not static");
    const auto value = index->at<std::int64_t>(0);
    if (value < -*size) return rewriter.decline("the index is out of range");
    // The sum may be too large for the index's own type.
    const bool is_narrow = index.element_type() == ElementType::i32 && value + *size <= INT32_MAX;
    const Tensor sum =
        is_narrow ? Tensor::scalar(static_cast<std::int32_t>(value + *size)) : Tensor::scalar(value + *size);
    return rewriter.replace(
        detail::with_operand(rewriter, root, 1, rewriter.constant(sum.reshaped(index->extents()))));
  }
};

}  // namespace graft::passes
