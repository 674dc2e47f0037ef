#pragma once

// All that a file which uses a Session needs to know of the runtime.

#include <graft/eval/evaluators.hpp>
#include <graft/ir/model.hpp>
#include <graft/runtime/options.hpp>
#include <graft/runtime/profile.hpp>

namespace graft::detail::fast {

class Program {
 public:
  virtual ~Program() = default;

  virtual const Model& model() const = 0;
  /// `profile` may be null.
  virtual std::vector<Tensor> run(std::span<const Tensor> inputs, Profile* profile) const = 0;
  virtual void run_into(std::span<const Tensor> inputs,
                        std::span<const std::span<std::byte>> outputs) const = 0;
};

// These are templates so that they can be compiled once: see runtime/instantiate.hpp.

template <class = void>
std::shared_ptr<const Program> open_program(const Model& model, const SessionOptions& options,
                                            const Evaluators& evaluators);

template <class = void>
std::shared_ptr<const Program> make_program(Model simplified, const SessionOptions& options,
                                            const Evaluators& evaluators);

}  // namespace graft::detail::fast
