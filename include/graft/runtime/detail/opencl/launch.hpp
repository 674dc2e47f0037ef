#pragma once

// One kernel with its arguments, ready to be enqueued on each run.

#include <graft/gemm/opencl/engine.hpp>
#include <graft/runtime/detail/routine.hpp>

namespace graft::detail::fast::on_opencl {

namespace driver = gemm::opencl::detail;
using runtime::Place;

/// A device, and how work is best cut up for it.
struct Target {
  gemm::opencl::Device device;
  /// For products of floats, and of levels.
  driver::Selector selector, byte_selector;

  /// `facts` must last as long as this does.
  Target(gemm::opencl::Device used, const driver::Capabilities& facts, const gemm::opencl::Options& options)
      : device(std::move(used)),
        selector(facts, mlgo::DataType::f32, options.table, options.table_name, options.config),
        byte_selector(facts, mlgo::DataType::qasymm8, options.table, options.table_name,
                      without_image(options.config)) {}

  static std::optional<gemm::opencl::Config> without_image(std::optional<gemm::opencl::Config> config) {
    if (config) config->export_cl_image = false;
    return config;
  }

  driver::Queue& queue() const { return driver::queue_of(device); }
  const driver::Capabilities& facts() const { return selector.device(); }
  /// The floats that a work-item handles at once.
  Index lanes() const { return !facts().is_cpu ? 4 : facts().lanes >= 16 ? 16 : facts().lanes >= 8 ? 8 : 4; }
  /// The work-items that share a row which must be summed.
  Index team() const { return facts().is_cpu || facts().largest_group < 32 ? 1 : 32; }

  /// On a CPU a kernel reads a whole vector at the end of a row, and drops what lies beyond.
  cl::Buffer allocate(Index bytes) const {
    return queue().allocate(bytes + (facts().is_cpu ? widest_vector * float_size : 0));
  }

  template <class T>
  cl::Buffer upload(std::span<const T> values) const {
    cl::Buffer buffer = allocate(static_cast<Index>(values.size_bytes()));
    queue().in_order("copy to the device", [&] {
      return queue().handle().enqueueWriteBuffer(buffer, CL_TRUE, 0, values.size_bytes(), values.data());
    });
    return buffer;
  }
};

/// Kernels count in 32 bits.
template <class T = cl_int>
T narrowed(Index number) {
  if (!std::in_range<T>(number)) fail(number, " is too large for the OpenCL kernels");
  return static_cast<T>(number);
}

/// One of OpenCL's vectors of integers. The lanes that are left are zero.
template <class Vector>
Vector vector_of(const Extents& numbers) {
  Vector vector{};
  std::transform(numbers.begin(), numbers.end(), vector.s, narrowed<cl_int>);
  return vector;
}

struct Argument {
  /// The first four are places, which take two parameters.
  enum Kind : std::uint8_t { operand, result, scratch, fault, fault_mark, memory, bytes, layout };

  Kind kind;
  /// Which operand or result it is, or the size of its bytes.
  std::size_t index = 0;
  cl_int8 value = {};
  cl::Memory held = {};
  /// For strides that only the run knows.
  std::function<cl_int4(const Frame&)> compute = {};

  bool is_place() const { return kind <= fault; }

  Place place_in(const Frame& frame) const {
    return kind == operand   ? frame.operand_place(index)
           : kind == result  ? frame.result_place(index)
           : kind == scratch ? frame.scratch_place()
                             : frame.fault_place();
  }
};

struct Launch {
  driver::Queue* queue;
  cl::Kernel* kernel;
  std::vector<Argument> arguments;
  driver::Grid grid;
  Index team;

  void operator()(const Frame& frame) const {
    if (std::count(grid.begin(), grid.end(), 0) > 0) return;
    const auto lock = queue->lock();
    cl_uint next = 0;
    const auto set = [&](const auto&... value) {
      driver::must("set a kernel's argument", [&] { return kernel->setArg(next, value...); });
      ++next;
    };
    for (const Argument& argument : arguments) {
      if (argument.is_place()) {
        const Place place = argument.place_in(frame);
        set(*static_cast<const cl::Buffer*>(place.memory));
        set(narrowed<cl_uint>(place.offset));
      }
      if (argument.kind == Argument::fault_mark) set(frame.fault_mark());
      if (argument.kind == Argument::memory) set(argument.held);
      if (argument.kind == Argument::bytes) set(argument.index, &argument.value);
      if (argument.kind == Argument::layout) set(argument.compute(frame));
    }
    queue->enqueue(*kernel, grid, team);
  }
};

inline Routine launching(std::string_view kind, std::vector<Launch> launches, Routine routine = {}) {
  routine.kernel = cat("opencl ", kind);
  routine.run = [launches = std::move(launches)](const Frame& frame) {
    for (const Launch& launch : launches) launch(frame);
  };
  return routine;
}

}  // namespace graft::detail::fast::on_opencl
