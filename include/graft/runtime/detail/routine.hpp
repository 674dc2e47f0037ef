#pragma once

// What graft's own routines are written with.

#include <graft/runtime/backend.hpp>
#include <graft/runtime/detail/carried_value.hpp>
#include <graft/runtime/detail/lowered.hpp>

namespace graft::detail::fast {

using gemm::detail::even_piece;
using runtime::Frame;
using runtime::Range;
using runtime::Request;
using runtime::Routine;
using runtime::Value;

/// Values posing as nodes of no graph, for inference.
class ValuesAsOperands {
 public:
  explicit ValuesAsOperands(std::span<const Value> values) : nodes_(values.size()), edges_(values.size()) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!values[i]) continue;
      NodeData& node = nodes_[i];
      node.kind = values[i].constant ? NodeKind::constant : NodeKind::parameter;
      node.op = values[i].constant ? &constant_info : &parameter_info;
      node.op_id = node.op->id;
      node.type = values[i].type;
      node.payload = const_cast<Tensor*>(&values[i].constant);
      edges_[i].value = &node;
    }
  }

  ValuesAsOperands(const ValuesAsOperands&) = delete;
  ValuesAsOperands& operator=(const ValuesAsOperands&) = delete;

  Operands operands() const { return Operands(edges_); }

 private:
  std::vector<NodeData> nodes_;
  std::vector<Edge> edges_;
};

inline constexpr const char* plain_kernel_name = "plain";

/// What a function that prepares routines gives for operands that it has no kernel for: nothing.
using MaybeRoutine = std::optional<Routine>;

/// A routine with a table entry for each place along a longer axis leaves the call to its evaluator, so that
/// a plan stays small whatever sizes a file declares.
inline constexpr Index longest_table = Index{1} << 22;

/// For a result whose channels are last.
inline bool image_fits_tables(const Request& request) {
  const Extents& sizes = request.result().extents;
  return std::max(sizes[1], sizes[2]) <= longest_table;
}

inline Routine prepare_view() { return {"view"}; }

/// A number of floats that keeps the next task's scratch on cache lines of its own.
inline Index in_whole_lines(Index floats) { return round_up(floats, widest_vector); }

inline Index bytes_in_whole_lines(Index bytes) { return round_up(bytes, gemm::detail::cache_line_bytes); }

inline constexpr Index float_size = sizeof(float);

inline std::byte* address_of(const Tensor& tensor) { return const_cast<std::byte*>(tensor.bytes().data()); }

inline void name_after(Routine& routine, const gemm::Choice& choice, std::string_view suffix = {}) {
  routine.kernel = cat(choice, suffix);
  routine.fallback = explain_fallback(choice);
}

inline double times(Index a, Index b, Index c = 1) {
  return static_cast<double>(a) * static_cast<double>(b) * static_cast<double>(c);
}

/// Cuts a range of rows, which are counted through planes of `height`, into bands of at most `most` rows
/// within one plane. Calls `visit(plane, rows)`.
template <class Visit>
void for_each_band(Range range, Index height, Index most, const Visit& visit) {
  for (Index next = range.begin; next < range.end;) {
    const Index row = next % height;
    const Index count = std::min({most, height - row, range.end - next});
    visit(next / height, Range{row, row + count});
    next += count;
  }
}

}  // namespace graft::detail::fast
