#pragma once

// The calls that kernels along rows can run.

#include <graft/ops/attention.hpp>
#include <graft/ops/reduction.hpp>
#include <graft/runtime/detail/routine.hpp>

namespace graft::detail::fast {

inline Index size_from(const Value& value, std::int64_t axis) {
  return product_of(std::span(value.extents).subspan(normalize_axis(axis, value.extents.size())));
}

/// The length of the rows, for a softmax of f32 whose elements are adjacent.
inline std::optional<Index> softmax_length(const Value& x, std::int64_t axis, bool is_flat) {
  if (!x.is_f32() || x.extents.empty()) return {};
  const Index length = size_from(x, axis);
  if (!is_flat && length != x.extents[normalize_axis(axis, x.extents.size())]) return {};
  return length;
}

/// Of f32, with a scale and a bias that have one row.
struct Normalizing {
  Index length;
  bool scales;

  static std::optional<Normalizing> of(const Request& request, std::int64_t axis) {
    const Value& x = request[0];
    if (!x.is_f32() || x.extents.empty() || request.result().extents != x.extents) return {};
    const Index length = size_from(x, axis);
    const std::span row = std::span(x.extents).subspan(normalize_axis(axis, x.extents.size()));
    const auto fits = [&](const Value& value) {
      return value.is_f32() && value.size() == length && value.extents.size() >= row.size() &&
             std::equal(row.rbegin(), row.rend(), value.extents.rbegin());
    };
    const bool scales = !request[1].constant || request[1].size() != 1 || request[1].constant.at(0) != 1;
    if (!request.result().is_f32() || (scales && !fits(request[1])) || (request[2] && !fits(request[2])))
      return {};
    return Normalizing{length, scales};
  }
};

/// A reduction of the middle of [outer, count, inner], for constant axes that are neighbours.
struct ReducedRun {
  Index outer, count, inner;

  static std::optional<ReducedRun> of(const Request& request) {
    if (!request[1].constant) return {};
    const std::span extents(request[0].extents);
    const std::vector<char> reduced =
        reduced_axes(request[1].constant.to_vector<std::int64_t>(), extents.size());
    const auto first = std::find(reduced.begin(), reduced.end(), 1), end = std::find(first, reduced.end(), 0);
    if (std::find(end, reduced.end(), 1) != reduced.end()) return {};
    const Index outer = product_of(extents.first(static_cast<std::size_t>(first - reduced.begin())));
    const Index inner = product_of(extents.subspan(static_cast<std::size_t>(end - reduced.begin())));
    return ReducedRun{outer, request[0].size() / outer / inner, inner};
  }
};

/// A RotaryEmbedding of f32. A row is `row_heads` heads of one token.
struct Rotating {
  Index heads, sequence, head_size, pairs, row_heads;
  /// The rows of the tables, if positions pick among them.
  Index choices;

  static std::optional<Rotating> of(const op::RotaryEmbedding& op, const Request& request) {
    const Extents sizes = *shape_by_head(request[0].type.shape(), op.num_heads).extents();
    const Index pairs = (op.rotary_embedding_dim != 0 ? op.rotary_embedding_dim : sizes[3]) / 2;
    const Value& positions = request[3];
    const Index choices = request[1].extents[0];
    const Extents table = positions ? Extents{choices, pairs} : Extents{sizes[0], sizes[2], pairs};
    const auto fits = [&](const Value& value) { return value.is_f32() && value.extents == table; };
    if (!request[0].is_f32() || !fits(request[1]) || !fits(request[2]) ||
        (positions && (positions.type.element_type() != ElementType::i64 ||
                       positions.extents != Extents{sizes[0], sizes[2]})))
      return {};
    return Rotating{sizes[1], sizes[2], sizes[3], pairs, request[0].extents.size() == 3 ? sizes[1] : 1,
                    choices};
  }
};

}  // namespace graft::detail::fast
