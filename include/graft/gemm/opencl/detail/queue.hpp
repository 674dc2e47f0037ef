#pragma once

#include <algorithm>
#include <array>
#include <graft/gemm/opencl/build_error.hpp>
#include <graft/gemm/opencl/detail/bindings.hpp>
#include <graft/gemm/opencl/detail/capabilities.hpp>
#include <graft/gemm/opencl/detail/program_cache.hpp>
#include <graft/gemm/opencl/detail/view.hpp>
#include <map>
#include <mutex>
#include <string>
#include <utility>

namespace graft::gemm::opencl::detail {

/// A program with one kernel. `definitions` are the compiler options that specialise its source.
struct Recipe {
  const char* kernel_name;
  std::string (*source)();
  std::string definitions;
  /// Generated code, which follows the source.
  std::string text = {};
};

/// How many work-items there are along each axis. A kernel must ignore any beyond these.
using Grid = std::array<Index, 3>;

/// A command queue with what its products share: built programs and scratch memory.
class Queue {
 public:
  Queue(cl::CommandQueue queue, std::string build_options)
      : queue_(std::move(queue)),
        context_(info<cl::Context>(queue_, CL_QUEUE_CONTEXT)),
        device_(info<cl::Device>(queue_, CL_QUEUE_DEVICE)),
        capabilities_(capabilities_of(device_)),
        build_options_(std::move(build_options)),
        is_out_of_order_((info<cl_command_queue_properties>(queue_, CL_QUEUE_PROPERTIES) &
                          CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0),
        cache_(device_) {}

  const cl::CommandQueue& handle() const { return queue_; }
  const cl::Context& context() const { return context_; }
  const Capabilities& capabilities() const { return capabilities_; }

  /// OpenCL has no empty buffers, so this one has at least a byte.
  cl::Buffer allocate(Index bytes) const {
    if (bytes > capabilities_.largest_buffer)
      fail("cannot allocate a buffer: the largest that ", quote(capabilities_.name), " has is ",
           capabilities_.largest_buffer, " bytes, not ", bytes);
    return create<cl::Buffer>("allocate a buffer", context_, cl_mem_flags{CL_MEM_READ_WRITE},
                              static_cast<std::size_t>(std::max<Index>(bytes, 1)), nullptr);
  }

  /// Enqueues a command that waits for all before it, and that all after it wait for.
  template <class Command>
  void in_order(const char* action, const Command& command) const {
    wait_for_earlier_commands();
    must(action, command);
    wait_for_earlier_commands();
  }

  /// The members below need this lock. Held for a whole product, it also keeps others out of its scratch.
  std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex_); }

  std::size_t program_count() const { return kernels_.size(); }
  std::size_t compiled_count() const { return compiled_count_; }

  /// One of three buffers that each product may overwrite.
  const cl::Buffer& scratch(std::size_t which, Index bytes) {
    auto& [buffer, size] = scratch_.at(which);
    if (!buffer() || size < bytes) {
      buffer = allocate(bytes);
      size = bytes;
    }
    return buffer;
  }

  /// It defines INDEX.
  template <class... Arguments>
  void launch(Recipe recipe, const Grid& grid, Index team, const Arguments&... arguments) {
    const bool needs_long = (is_vast(arguments) || ...);
    recipe.definitions += needs_long ? " -DINDEX=long" : " -DINDEX=int";
    cl::Kernel& kernel = kernel_for(recipe);
    cl_uint index = 0;
    (must("set a kernel's argument", [&] { return set(kernel, index++, arguments, needs_long); }), ...);
    enqueue(kernel, grid, team);
  }

  /// On a CPU each work-item is a micro-kernel, and a group of its own; one group size also means that PoCL
  /// generates code once. Elsewhere the driver picks the size, from a grid that has enough divisors, unless a
  /// `team` of work-items along the first axis must be a group.
  void enqueue(const cl::Kernel& kernel, const Grid& grid, Index team = 1) const {
    const bool is_exact = capabilities_.is_cpu || team > 1;
    const auto padded = [&](Index size, Index multiple) {
      return static_cast<std::size_t>(is_exact || size < multiple ? size
                                                                  : gemm::detail::round_up(size, multiple));
    };
    const cl::NDRange global(padded(grid[0], 16), padded(grid[1], 4), padded(grid[2], 1));
    const cl::NDRange local = is_exact ? cl::NDRange(static_cast<std::size_t>(team), 1, 1) : cl::NullRange;
    in_order("launch a kernel",
             [&] { return queue_.enqueueNDRangeKernel(kernel, cl::NullRange, global, local); });
  }

  /// It lasts as long as the queue.
  cl::Kernel& kernel_for(const Recipe& recipe) {
    std::string key = recipe.kernel_name + recipe.definitions + recipe.text;
    const auto found = kernels_.find(key);
    return found != kernels_.end() ? found->second
                                   : kernels_.emplace(std::move(key), build(recipe)).first->second;
  }

 private:
  template <class Argument>
  static bool is_vast(const Argument& argument) {
    if constexpr (std::is_base_of_v<cl::Memory, Argument>) {
      return argument() != nullptr && info<std::size_t>(argument, CL_MEM_SIZE) > INT32_MAX;
    } else {
      return false;
    }
  }

  static cl_int set(cl::Kernel& kernel, cl_uint index, const auto& argument, bool /*needs_long*/) {
    return kernel.setArg(index, argument);
  }

  template <std::size_t Count>
  static cl_int set(cl::Kernel& kernel, cl_uint index, const Indices<Count>& indices, bool needs_long) {
    const auto set_as = [&]<class T>(std::array<T, Count> numbers) {
      for (std::size_t i = 0; i < Count; ++i) numbers[i] = static_cast<T>(indices[i]);
      return kernel.setArg(index, sizeof numbers, numbers.data());
    };
    return needs_long ? set_as(std::array<cl_long, Count>()) : set_as(std::array<cl_int, Count>());
  }

  void wait_for_earlier_commands() const {
    if (is_out_of_order_) must("enqueue a barrier", [&] { return queue_.enqueueBarrierWithWaitList(); });
  }

  cl::Kernel build(const Recipe& recipe) {
    // Without -w, some compilers print to the user's terminal that wide vectors change their own ABI.
    const std::string options = cat("-cl-std=CL1.2 -w", recipe.definitions, " ", build_options_);
    const std::string source = recipe.source() + recipe.text, whole = cat(options, "\n", source);
    if (cl::Kernel kernel = from_binary(cache_.find(whole), options, recipe.kernel_name); kernel())
      return kernel;

    const auto program = create<cl::Program>("create a program", context_, source, false);
    const cl_int status = status_of([&] { return program.build({device_}, options.c_str()); });
    if (status != CL_SUCCESS) {
      std::string log;
      status_of([&] { return program.getBuildInfo(device_, CL_PROGRAM_BUILD_LOG, &log); });
      throw BuildError(cat("cannot build the ", recipe.kernel_name, " kernel for ", quote(capabilities_.name),
                           status == CL_BUILD_PROGRAM_FAILURE ? "" : ": " + describe_status(status)),
                       log);
    }
    ++compiled_count_;
    std::vector<ProgramCache::Binary> binaries;
    if (cache_.is_on() &&
        status_of([&] { return program.getInfo(CL_PROGRAM_BINARIES, &binaries); }) == CL_SUCCESS &&
        binaries.size() == 1)
      cache_.store(whole, binaries[0]);
    return create<cl::Kernel>("create a kernel", program, recipe.kernel_name);
  }

  /// Null if there is no binary, or the driver refuses it.
  cl::Kernel from_binary(const ProgramCache::Binary& binary, const std::string& options,
                         const char* name) const try {
    if (binary.empty()) return {};
    const auto program = create<cl::Program>("load a program", context_, std::vector{device_},
                                             cl::Program::Binaries{binary}, nullptr);
    must("load a program", [&] { return program.build({device_}, options.c_str()); });
    return create<cl::Kernel>("create a kernel", program, name);
  } catch (const Error&) {
    return {};
  }

  cl::CommandQueue queue_;
  cl::Context context_;
  cl::Device device_;
  Capabilities capabilities_;
  std::string build_options_;
  bool is_out_of_order_;
  ProgramCache cache_;

  std::mutex mutex_;
  std::map<std::string, cl::Kernel> kernels_;
  std::size_t compiled_count_ = 0;
  std::array<std::pair<cl::Buffer, Index>, 3> scratch_;
};

}  // namespace graft::gemm::opencl::detail
