#pragma once

// A routine is one call made ready for operands of known sizes. Running it allocates nothing. A node type of
// your own gets one from its member `std::optional<Routine> prepare(const Request&) const`.

#include <functional>
#include <graft/eval/inputs.hpp>
#include <graft/runtime/detail/machine.hpp>
#include <optional>

namespace graft {
namespace detail::fast {

class Stopwatch;
struct Schedule;
using BodySchedule = std::shared_ptr<const Schedule>;

/// An index into a run's addresses. The first address is null.
using BufferId = std::uint32_t;

/// A result that is an operand with further rows in each of its matrices.
struct Growth {
  std::size_t operand, result;
};

/// Where a run keeps its values on a device.
class DevicePlaces {
 public:
  /// Copies the value there if it is not yet.
  virtual runtime::Place to_read(BufferId id) = 0;
  virtual runtime::Place to_write(BufferId id) = 0;

  runtime::Place scratch, fault;
  std::int32_t step = 0;

 protected:
  ~DevicePlaces() = default;
};

}  // namespace detail::fast

namespace runtime {

/// From `begin` up to `end`.
using Range = gemm::detail::Range;

/// An operand or result whose shape is static. An omitted one converts to false.
struct Value {
  Type type = {};
  Extents extents = {};
  /// Its contents, if they are known before the run.
  Tensor constant = {};

  /// For a type whose shape is static.
  static Value of(const Type& type) { return {type, detail::eval::extents_of(type)}; }

  explicit operator bool() const { return type.element_type() != ElementType::unknown; }
  bool is_f32() const { return type.element_type() == ElementType::f32; }
  /// The number of elements.
  gemm::Index size() const { return static_cast<gemm::Index>(element_count(extents)); }
  /// The bytes of one element.
  gemm::Index width() const { return bit_width(type.element_type()) / 8; }
  gemm::Index byte_count() const { return (size() * bit_width(type.element_type()) + 7) / 8; }
};

/// What a routine is prepared for. It does not outlive `prepare`.
struct Request {
  Node call;
  const detail::fast::Machine& machine;
  std::vector<Value> operands;
  std::vector<Value> results = {};
  /// Whether the routine will run just once, because its sizes depend on values. Preparing it should then be
  /// cheap.
  bool is_for_one_run = false;

  /// An operand. Those past the last count as omitted.
  const Value& operator[](std::size_t index) const {
    static const Value omitted;
    return index < operands.size() ? operands[index] : omitted;
  }
  const Value& result() const { return results.front(); }

  /// Into how many tasks for threads to split work that has `parts` independent parts, and takes about
  /// `cycles` processor cycles in all.
  gemm::Index tasks_for(double cycles, gemm::Index parts) const { return machine.tasks_for(cycles, parts); }
  /// The Session's engine for matrix products, which outlives the routine. It works on the calling thread
  /// alone.
  const gemm::Engine<float>& engine() const { return machine.engine; }
};

/// Where things are in one run of a routine. Each operand and result is row-major and aligned.
struct Frame {
  std::byte* const* addresses;
  std::span<const detail::fast::BufferId> operands;
  std::span<const detail::fast::BufferId> results;
  /// As many bytes as the routine asked for, from the start of a cache line.
  std::byte* scratch;
  const gemm::Threads& threads;
  /// For the steps of bodies.
  const detail::fast::Stopwatch* stopwatch = nullptr;
  /// If it is not zero, a result that grows may lie where its operand does, with room for this many rows in
  /// each matrix.
  gemm::Index cache_rows = 0;
  detail::fast::DevicePlaces* device = nullptr;

  /// Null for an operand that is omitted.
  template <class T = float>
  const T* operand(std::size_t index) const {
    return index < operands.size() ? reinterpret_cast<const T*>(addresses[operands[index]]) : nullptr;
  }

  template <class T = float>
  T* result(std::size_t index = 0) const {
    return reinterpret_cast<T*>(addresses[results[index]]);
  }

  float* scratch_floats(gemm::Index offset) const { return reinterpret_cast<float*>(scratch) + offset; }

  /// These three serve the routines of a back end with its own memory. An operand is copied there when it is
  /// first asked for.
  Place operand_place(std::size_t index) const {
    return device->to_read(index < operands.size() ? operands[index] : 0);
  }
  Place result_place(std::size_t index = 0) const { return device->to_write(results[index]); }
  Place scratch_place() const { return device->scratch; }

  /// Two 64-bit numbers, which start as zeros. A kernel that meets a bad operand and finds the first still
  /// zero writes `fault_mark()` there, and the culprit in the second. The run then throws the routine's
  /// `describe_fault`.
  Place fault_place() const { return device->fault; }
  std::int32_t fault_mark() const { return device->step + 1; }

  /// Calls `work(range, task)` on even shares of `count`, which start on multiples of `unit`.
  template <class Work>
  void split(gemm::Index count, gemm::Index tasks, const Work& work, gemm::Index unit = 1) const {
    const auto share = [&](gemm::Index task) {
      const gemm::Index units = gemm::detail::divide_up(count, unit);
      const Range range{units * task / tasks * unit, std::min(count, units * (task + 1) / tasks * unit)};
      if (range.size() > 0) work(range, task);
    };
    run_shares(tasks, gemm::Task(&share));
  }

 private:
  [[gnu::noinline]] void run_shares(gemm::Index tasks, gemm::Task share) const {
    if (tasks == 1) return share(0);
    threads.parallel_for(tasks, share);
  }
};

/// One call, made ready for operands of known sizes. Running it must not allocate. A node type of your own
/// supplies one from a member `std::optional<Routine> prepare(const Request&) const`. This struct gains only
/// trailing fields with defaults.
struct Routine {
  /// What a profile calls it.
  std::string kernel = {};
  /// Computes the results. Leave it empty if the result is just the first operand under another shape.
  /// Several threads may call it at once.
  std::function<void(const Frame&)> run = {};
  /// How much temporary memory `run` needs at `Frame::scratch`.
  gemm::Index scratch_bytes = 0;
  /// For the profile's `flops`.
  double flops = 0;
  /// For the profile's `fallback`.
  std::string fallback = {};
  /// The index of an operand whose memory the first result may reuse.
  std::optional<std::size_t> may_overwrite = {};
  /// Whether the first operand may be misaligned, so that it can be read straight from a mapped file.
  bool reads_bytes = false;
  /// Results after this many are unused, and need no place.
  std::size_t most_results = SIZE_MAX;
  /// The bodies that it runs. A profile lists their calls in its place.
  std::vector<detail::fast::BodySchedule> bodies = {};
  /// The caches that it can extend where they lie.
  std::span<const detail::fast::Growth> grows = {};
  /// For a routine that may write to `Frame::fault_place`: makes the error's text from the bad value.
  std::function<std::string(std::int64_t)> describe_fault = {};
  /// The Session sets this.
  bool is_on_device = false;
};

}  // namespace runtime
}  // namespace graft
