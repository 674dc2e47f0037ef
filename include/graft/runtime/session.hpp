#pragma once

#include <chrono>
#include <graft/eval/interpreter.hpp>
#include <graft/runtime/detail/lowering.hpp>
#include <graft/runtime/profile.hpp>

namespace graft {

/// How a Session runs. It gains only trailing fields with defaults.
struct SessionOptions {
  /// The instruction set, a loaded MLGO table, and threads.
  gemm::Options gemm{};
};

/// A model made ready to run. It simplifies a copy of the model, runs f32 Conv, Gemm and MatMul on GEMM
/// kernels with their weights packed once, and runs all else on the plain evaluators. Several threads may run
/// it at once.
class Session {
 public:
  /// Throws an Error that names the node if an operator has no evaluator in `Ops`.
  template <class Ops = op::All>
  explicit Session(const Model& model, SessionOptions options = {}, Ops /*ops*/ = {})
      : model_(detail::lowered<Ops>(model)),
        evaluators_(&Evaluators::of<Ops>()),
        interpreter_(plan(std::move(options))) {
    interpreter_.check_supported();
  }

  /// The copy that it runs. Each call's `kernel_info` names its kernel.
  const Model& model() const { return model_; }

  /// The outputs, for inputs in the order of the parameters. One that is empty or left off takes its default.
  /// An input of the wrong type or shape throws an Error that names it.
  std::vector<Tensor> run(std::span<const Tensor> inputs) const { return interpreter_.run(inputs); }

  std::vector<Tensor> run(std::initializer_list<Tensor> inputs) const { return run(std::span(inputs)); }

  /// The same, adding an entry for each call to `profile`.
  std::vector<Tensor> run(std::span<const Tensor> inputs, Profile& profile) const {
    return Interpreter(model_, [&](Node call) { return timed_kernel(call, profile); }).run(inputs);
  }

 private:
  using Work = detail::GemmKernel::Work;

  Interpreter plan(SessionOptions options) const {
    const auto engine = std::make_shared<const detail::FloatEngine>(std::move(options.gemm));
    const auto plain = std::make_shared<const KernelInfo>("plain");
    return {model_, [&](Node call) -> Kernel {
              const auto fast = detail::make_gemm_kernel(call, engine);
              call.set_kernel_info(fast ? fast : plain);
              if (!fast) return plain_kernel(call, *evaluators_);
              return [call, fast](std::span<const Tensor> operands) {
                Work unused;
                return run_gemm(call, *fast, operands, unused);
              };
            }};
  }

  static std::vector<Tensor> run_gemm(Node call, const detail::GemmKernel& kernel,
                                      std::span<const Tensor> operands, Work& work) {
    return detail::as_call(call, [&] {
      std::array<Tensor, 3> ready;
      for (std::size_t i = 0; i < operands.size(); ++i)
        ready.at(i) = i == 1 && kernel.packs_weights() ? operands[i] : operands[i].aligned();
      return detail::as_results(kernel.run(Inputs(std::span(ready).first(operands.size())), work));
    });
  }

  Kernel timed_kernel(Node call, Profile& profile) const {
    const auto* fast = dynamic_cast<const detail::GemmKernel*>(call.kernel_info().get());
    return [this, call, fast, &profile](std::span<const Tensor> operands) {
      Work work;
      const auto start = std::chrono::steady_clock::now();
      std::vector<Tensor> results =
          fast != nullptr ? run_gemm(call, *fast, operands, work) : evaluators_->run(call, operands);
      const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
      const bool multiplied = work.choice != gemm::Choice();
      profile.push_back({call, multiplied ? to_string(work.choice) : call.kernel_info()->name, time.count(),
                         work.flops, explain_fallback(work.choice)});
      return results;
    };
  }

  Model model_;
  const Evaluators* evaluators_;
  Interpreter interpreter_;
};

}  // namespace graft
