#pragma once

#include <graft/ops.hpp>
#include <graft/runtime/detail/routines/attention.hpp>
#include <graft/runtime/detail/routines/draws.hpp>
#include <graft/runtime/detail/routines/indexing.hpp>
#include <graft/runtime/detail/routines/levels.hpp>
#include <graft/runtime/detail/routines/linear.hpp>
#include <graft/runtime/detail/routines/padding.hpp>
#include <graft/runtime/detail/routines/products.hpp>
#include <graft/runtime/detail/routines/quantized.hpp>
#include <graft/runtime/detail/routines/quantized_pool.hpp>
#include <graft/runtime/detail/routines/ranking.hpp>
#include <graft/runtime/detail/routines/reductions.hpp>
#include <graft/runtime/detail/routines/resize.hpp>
#include <graft/runtime/detail/routines/rows.hpp>
#include <graft/runtime/detail/routines/spectra.hpp>
#include <graft/runtime/detail/routines/stored.hpp>
#include <graft/runtime/detail/routines/warps.hpp>
#include <graft/runtime/detail/shared_run.hpp>

namespace graft::detail::fast {

/// Keeps a node type from taking its base's routine.
template <class Op>
void prepare(const Op&, const Request&) = delete;

template <class Op>
concept HasRoutine = requires(const Op& op, const Request& request) { prepare(op, request); };

/// Calls `visit(op)` if the call's node type has a `prepare`.
inline void if_prepared(Node call, const auto& visit) {
  for_each_type<Join<LoweredOps, op::All>>([&]<class Op> {
    if constexpr (HasRoutine<Op>) {
      if (call.is<Op>()) visit(*call.as<Op>());
    }
  });
}

inline bool is_empty(const Value& value) { return value && value.size() == 0; }

inline bool only_reshapes(Node call) {
  const auto reshapes = [](const auto& one) {
    return one.template is<op::Reshape>() || one.template is<op::Flatten>() ||
           one.template is<op::Squeeze>() || one.template is<op::Unsqueeze>();
  };
  const auto quantized = call.as<op::Quantized>();
  if (!quantized) return call.is<NamedSizes>() || reshapes(call);
  return reshapes(quantized->operation) && quantized->to == call.input(0).element_type() &&
         (quantized->ignores_scales || quantized->quantization == call.input(0).type().quantization());
}

/// Lowering may make such calls although the Session's op set has no evaluator for them.
inline bool may_have_routine(Node call) {
  bool has_one = only_reshapes(call) || is_movement(call) || call.op().prepare != nullptr;
  if_prepared(call, [&](const auto& /*op*/) { has_one = true; });
  return has_one;
}

/// Few routines take an empty operand, though a Resize counts one as omitted, and a past may be empty.
inline bool has_unfit_operand(const Request& request) {
  if (request.call.is<op::Concat>()) return false;
  const std::size_t most = request.call.is<op::Resize>()      ? 1
                           : request.call.is<op::Attention>() ? 4
                                                              : SIZE_MAX;
  const auto counted = std::span(request.operands).first(std::min(most, request.operands.size()));
  return std::any_of(counted.begin(), counted.end(), is_empty);
}

template <class = void>
MaybeRoutine cpu_routine(const Request& request) {
  const Node call = request.call;
  MaybeRoutine routine;
  if (call.op().prepare != nullptr) call.op().prepare(Access::live(call).payload, request, routine);
  if_prepared(call, [&](const auto& op) { routine = prepare(op, request); });
  if (!routine) routine = copying(movement_of(request), request);
  if (!routine) routine = prepare_formula(request);
  return routine ? std::move(routine) : prepare_reduction(request);
}

class CpuBackend final : public Backend {
 public:
  MaybeRoutine prepare(const Request& request) const override { return cpu_routine(request); }
};

/// No plan works round it by running call by call, which would quietly leave the device idle.
struct AcceleratorError : Error {
  using Error::Error;
};

inline MaybeRoutine accelerated_routine(const Request& request, bool is_in_main_schedule) {
  const Machine& machine = request.machine;
  const bool has_own_memory = machine.device != nullptr, must = is_loaded_layer(request.call);
  // Elsewhere each call's operands would be copied there and back.
  if (!machine.accelerator || (has_own_memory && !is_in_main_schedule && !must)) return {};
  MaybeRoutine routine;
  try {
    routine = machine.accelerator->prepare(request);
    if (!routine && must) fail("the accelerator has its weights, but cannot run it at these sizes");
  } catch (const Error& error) {
    throw AcceleratorError(cat(summary_of(request.call), " ", place_of_call(request.call)), error.what());
  }
  if (!routine || !routine->run) return routine;
  routine->is_on_device = has_own_memory;
  return has_own_memory && !is_in_main_schedule ? through_host(std::move(*routine), request) : routine;
}

/// Nothing if the call is left to its evaluator. The runtime's own node types always have a routine.
template <class = void>
MaybeRoutine fast_routine(const Request& request, bool is_in_main_schedule) {
  const Node call = request.call;
  const bool has_evaluator = as_lowered(call) == nullptr;
  if (has_evaluator && call.is_interpreted()) return {};
  if (only_reshapes(call)) return prepare_view();
  if (std::all_of(request.results.begin(), request.results.end(), is_empty))
    return Routine{"nothing", [](const Frame&) {}};
  if (has_evaluator && has_unfit_operand(request)) return {};
  MaybeRoutine routine = accelerated_routine(request, is_in_main_schedule);
  return routine ? std::move(routine) : CpuBackend().prepare(request);
}

}  // namespace graft::detail::fast
