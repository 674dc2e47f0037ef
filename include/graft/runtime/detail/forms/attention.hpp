#pragma once

// The attention that fused kernels can run.

#include <graft/ops/detail/values.hpp>
#include <graft/runtime/detail/attention_node.hpp>
#include <graft/runtime/detail/routine.hpp>

namespace graft::detail::fast {

/// A tensor in either of Attention's layouts.
struct Heads {
  Index heads, length, size, head_stride, row_stride, sample_stride;

  Heads(const Value& value, std::optional<std::int64_t> count) {
    const Extents& sizes = value.extents;
    const bool is_merged = sizes.size() == 3;
    heads = is_merged ? count.value_or(1) : sizes[1];
    length = sizes.end()[-2];
    size = is_merged ? sizes[2] / heads : sizes[3];
    head_stride = is_merged ? size : length * size;
    row_stride = is_merged ? heads * size : size;
    sample_stride = heads * length * size;
  }

  /// The same by head, where each has room for that many rows.
  Heads with_room(Index rows) const {
    Heads spread = *this;
    spread.head_stride = rows * size;
    spread.sample_stride = heads * rows * size;
    return spread;
  }

  Index offset(Index sample, Index head, Index row = 0) const {
    return sample * sample_stride + head * head_stride + row * row_stride;
  }
};

struct AttentionForm {
  static constexpr Growth growths[]{{4, 1}, {5, 2}};

  op::Attention op;
  /// Whether the keys and values are joined in results 1 and 2, and read from there.
  bool fills_present;

  /// A routine that has yet to get its kernel.
  Routine outline(const Request& request) const {
    Routine routine{.most_results = fills_present ? 3U : 1U};
    if (request[4]) routine.grows = growths;
    return routine;
  }
};

template <class Op>
concept Attends = std::same_as<Op, op::Attention> || std::same_as<Op, GroupedAttention>;

inline bool uses_only_first(Node call, std::int64_t results) {
  const std::vector<Use> uses = call.users();
  return std::all_of(uses.begin(), uses.end(), [&](const Use& use) {
    return use.user.is<op::TupleGetItem>() && use.user.as<op::TupleGetItem>()->index < results;
  });
}

/// Whether the mask, if there is one, broadcasts to each sample, head and query.
inline bool covers_queries(const Request& request, const op::Attention& op) {
  const Extents& mask = request[3].extents;
  const Heads queries(request[0], op.q_num_heads);
  const std::array sizes{request[0].extents[0], queries.heads, queries.length};
  return !request[3] || (!mask.empty() && mask.size() <= 4 &&
                         std::equal(mask.rbegin() + 1, mask.rend(), sizes.rbegin(),
                                    [](Index own, Index size) { return own == 1 || own == size; }));
}

inline std::optional<AttentionForm> form_of(const op::Attention& op, const Request& request) {
  const Value& mask = request[3];
  const bool fits_mask =
      !mask || ((mask.is_f32() || mask.type.element_type() == ElementType::boolean) &&
                covers_queries(request, op) && mask.extents.back() <= request.results[3].extents[3]);
  const bool fits_past = request[4] ? request[4].is_f32() && request[5].is_f32() && !request[6] : !request[5];
  const bool fits_lengths = !request[6] || request[6].type.element_type() == ElementType::i64;
  if (!request[0].is_f32() || !request[1].is_f32() || !request[2].is_f32() || !fits_mask || !fits_past ||
      !fits_lengths || !(op.scale.value_or(1) > 0) || !uses_only_first(request.call, 3))
    return {};
  return AttentionForm{op, request[4] || !uses_only_first(request.call, 1)};
}

inline std::optional<AttentionForm> form_of(const GroupedAttention& op, const Request& request) {
  if (request[0].size() == 0 || request.results[1].size() == 0) fail("it has no tokens");
  if (!covers_queries(request, op.attention))
    fail("a bias of ", request[3].type, " does not fit the queries");
  return AttentionForm{op.attention, true};
}

}  // namespace graft::detail::fast
