#pragma once

// The several ways to take a range along one axis.

#include <graft/ir/builder.hpp>
#include <graft/ops/indexing.hpp>
#include <graft/ops/movement.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <optional>

namespace graft::passes::detail {

/// The indices from `start` up to `end`, which is larger, on an axis of constant size.
struct Cut {
  Node whole;
  std::size_t axis = 0;
  std::int64_t start = 0;
  std::int64_t end = 0;
};

inline std::optional<Cut> cut_by_slice(Node slice) {
  const auto all_bounds = known_slice_bounds(slice.inputs());
  if (!all_bounds || all_bounds->size() != 1) return std::nullopt;
  const SliceBounds& bounds = all_bounds->front();
  const auto size = slice.input(0).shape().dims()[bounds.axis].constant();
  if (!size || !bounds.start.is_constant() || !bounds.end.is_constant() || !bounds.step.is(1))
    return std::nullopt;
  const auto [first, count] = slice_of(*size, bounds);
  return count > 0 ? std::optional(Cut{slice.input(0), bounds.axis, first, first + count}) : std::nullopt;
}

inline std::optional<Cut> cut_by_gather(Call<op::Gather> gather) {
  const Shape& shape = gather.input(0).shape();
  const auto size = shape[gather->axis].constant();
  const auto indices =
      size && gather.input(1).shape().element_count().is(1) ? known_integers(gather.input(1)) : std::nullopt;
  if (!indices || indices->front() < -*size || indices->front() >= *size) return std::nullopt;
  const std::int64_t index = indices->front() + (indices->front() < 0 ? *size : 0);
  return Cut{gather.input(0), normalize_axis(gather->axis, shape.rank()), index, index + 1};
}

inline std::optional<Cut> cut_by_split(Call<op::TupleGetItem> item) {
  const auto split = item.input(0).as<op::Split>();
  if (!split || !split.input(0).shape()[split->axis].is_constant()) return std::nullopt;
  Cut cut{split.input(0), normalize_axis(split->axis, split.input(0).shape().rank())};
  for (std::size_t i = 0; i <= static_cast<std::size_t>(item->index); ++i) {
    const auto size = split.type().members()[i].shape()[split->axis].constant();
    if (!size) return std::nullopt;
    cut.start = std::exchange(cut.end, cut.end + *size);
  }
  return cut.end > cut.start ? std::optional(cut) : std::nullopt;
}

/// What a Slice, a Gather of one index or a part of a Split takes. A Gather may also drop the axis.
inline std::optional<Cut> cut_of(Node node) {
  if (node.is<op::Slice>()) return cut_by_slice(node);
  if (const auto gather = node.as<op::Gather>()) return cut_by_gather(gather);
  const auto item = node.as<op::TupleGetItem>();
  return item ? cut_by_split(item) : std::nullopt;
}

inline Node sliced(Builder& builder, const Cut& cut) {
  const auto one = [](auto value) { return Tensor::list<std::int64_t>({static_cast<std::int64_t>(value)}); };
  return builder.call<op::Slice>(cut.whole, one(cut.start), one(cut.end), one(cut.axis));
}

}  // namespace graft::passes::detail
