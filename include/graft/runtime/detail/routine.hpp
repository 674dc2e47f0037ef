#pragma once

// A routine is one call made ready for operands of known sizes. Running it allocates nothing.

#include <functional>
#include <graft/runtime/detail/lowered.hpp>
#include <graft/runtime/detail/machine.hpp>
#include <optional>

namespace graft::detail::fast {

using gemm::detail::even_piece;
using gemm::detail::Range;

/// An operand or result whose shape is static. An omitted one converts to false.
struct Value {
  Type type = {};
  Extents extents = {};
  /// Its contents, if they are known before the run.
  Tensor constant = {};

  static Value of(const Type& type) { return {type, extents_of(type)}; }

  explicit operator bool() const { return type.element_type() != ElementType::unknown; }
  bool is_f32() const { return type.element_type() == ElementType::f32; }
  Index size() const { return product_of(extents); }
  Index width() const { return bit_width(type.element_type()) / 8; }
  Index byte_count() const { return divide_up(size() * bit_width(type.element_type()), 8); }
};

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

struct Request {
  Node call;
  const Machine& machine;
  std::vector<Value> operands;
  std::vector<Value> results = {};

  const Value& operator[](std::size_t index) const {
    static const Value omitted;
    return index < operands.size() ? operands[index] : omitted;
  }
  const Value& result() const { return results.front(); }
};

/// An index into a run's addresses. The first address is null.
using BufferId = std::uint32_t;

class Stopwatch;
struct Schedule;
using BodySchedule = std::shared_ptr<const Schedule>;

/// Where things are in one run of a routine.
struct Frame {
  std::byte* const* addresses;
  std::span<const BufferId> operands;
  std::span<const BufferId> results;
  std::byte* scratch;
  const gemm::Threads& threads;
  /// For the steps of bodies.
  const Stopwatch* stopwatch = nullptr;

  /// Null for an operand that is omitted.
  template <class T = float>
  const T* operand(std::size_t index) const {
    return index < operands.size() ? reinterpret_cast<const T*>(addresses[operands[index]]) : nullptr;
  }

  template <class T = float>
  T* result(std::size_t index = 0) const {
    return reinterpret_cast<T*>(addresses[results[index]]);
  }

  float* scratch_floats(Index offset) const { return reinterpret_cast<float*>(scratch) + offset; }

  /// Calls `work(range, task)` on even shares of `count`, which start on multiples of `unit`.
  template <class Work>
  void split(Index count, Index tasks, const Work& work, Index unit = 1) const {
    const auto share = [&](Index task) {
      const Index units = divide_up(count, unit);
      const Range range{units * task / tasks * unit, std::min(count, units * (task + 1) / tasks * unit)};
      if (range.size() > 0) work(range, task);
    };
    run_shares(tasks, gemm::Task(&share));
  }

 private:
  [[gnu::noinline]] void run_shares(Index tasks, gemm::Task share) const {
    if (tasks == 1) return share(0);
    threads.parallel_for(tasks, share);
  }
};

struct Routine {
  std::string kernel = {};
  /// Empty if the result is just the first operand under another shape.
  std::function<void(const Frame&)> run = {};
  Index scratch_bytes = 0;
  double flops = 0;
  std::string fallback = {};
  /// An operand whose place the result may take.
  std::optional<std::size_t> may_overwrite = {};
  /// Whether the first operand may be at any address.
  bool reads_bytes = false;
  /// Results after this many are unused, and need no place.
  std::size_t most_results = SIZE_MAX;
  /// Those that it runs. A profile lists their steps in its place.
  std::vector<BodySchedule> bodies = {};
};

inline constexpr const char* plain_kernel_name = "plain";

/// What a function that prepares routines gives for operands that it has no kernel for: nothing.
using MaybeRoutine = std::optional<Routine>;

/// A number of floats that keeps the next task's scratch on cache lines of its own.
inline Index in_whole_lines(Index floats) { return round_up(floats, widest_vector); }

inline Index bytes_in_whole_lines(Index bytes) { return round_up(bytes, gemm::detail::cache_line_bytes); }

inline constexpr Index float_size = sizeof(float);

inline std::byte* address_of(const Tensor& tensor) { return const_cast<std::byte*>(tensor.bytes().data()); }

/// Memory that is kept for the next use. Growing loses its contents.
class GrowingBuffer {
 public:
  std::byte* reserve(Index bytes) {
    if (bytes > capacity_) {
      capacity_ = 0;
      memory_.reset();
      memory_ = gemm::detail::allocate(bytes);
      capacity_ = bytes;
    }
    return memory_.get();
  }

 private:
  gemm::detail::Buffer memory_;
  Index capacity_ = 0;
};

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
