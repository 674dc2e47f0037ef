#pragma once

// All that a file which uses a Session needs to know of the runtime.

#include <graft/eval/evaluators.hpp>
#include <graft/ir/model.hpp>
#include <graft/runtime/detail/carried.hpp>
#include <graft/runtime/options.hpp>
#include <graft/runtime/profile.hpp>

namespace graft::detail::fast {

using Places = std::span<const std::span<std::byte>>;

struct Run {
  /// With a state, these are its `arguments`.
  std::span<const Tensor> inputs;
  Profile* profile = nullptr;
  /// The caller's memory for each output that is not carried.
  std::optional<Places> into = {};
  Carried* state = nullptr;

  bool is_carried(std::size_t output) const { return state != nullptr && state->carries(output); }
};

class Program {
 public:
  virtual ~Program() = default;

  virtual const Model& model() const = 0;
  /// It need give no outputs that went into the caller's memory, and gives none that are carried.
  virtual std::vector<Tensor> run(const Run& run) const = 0;
};

// These are templates so that they can be compiled once: see runtime/instantiate.hpp.

template <class = void>
std::shared_ptr<const Program> open_program(const Model& model, const SessionOptions& options,
                                            const Evaluators& evaluators);

template <class = void>
std::shared_ptr<const Program> make_program(Model simplified, const SessionOptions& options,
                                            const Evaluators& evaluators);

}  // namespace graft::detail::fast
