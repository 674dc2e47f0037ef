#pragma once

// One call on tensors, outside any arena: for what a plan folds, and for models that cannot be planned.

#include <graft/runtime/detail/routines/choice.hpp>
#include <graft/runtime/detail/tensor_pool.hpp>

namespace graft::detail::fast {

inline bool has_fixed_size(const Type& type) {
  return type.shape().is_static() && type.element_type() != ElementType::unknown &&
         type.element_type() != ElementType::string;
}

inline Type result_type_of(const Request& request) {
  return request.call.op().infer(Access::live(request.call).payload,
                                 ValuesAsOperands(request.operands).operands());
}

/// Sets the request's results. False if their sizes depend on values that are not known.
inline bool set_results(Request& request, const Type& type) {
  const std::vector<Type> members = type.is_tuple() ? type.members() : std::vector{type};
  if (members.empty() || !std::all_of(members.begin(), members.end(), has_fixed_size)) return false;
  for (const Type& member : members) request.results.push_back(Value::of(member));
  return true;
}

inline Value value_of(const Tensor& tensor, Node node) {
  if (!tensor) return {};
  return {Type::of(tensor).quantized(node.type().quantization()), tensor.extents(), tensor};
}

inline bool can_run(Node call, const Machine& machine) {
  return machine.evaluators.has(call) ? machine.evaluators.accepts(call) : may_have_routine(call);
}

inline bool is_worth_preparing(Node call, std::span<const Tensor> operands, const Machine& machine) {
  // For a few elements an evaluator is quicker than preparing a routine.
  const auto is_large = [](const Tensor& tensor) { return tensor.size() > Type::max_values; };
  if (!machine.evaluators.has(call) || call.is<op::ConstantOfShape>()) return may_have_routine(call);
  return std::any_of(operands.begin(), operands.end(), is_large);
}

inline std::vector<Tensor> run_routine(const Routine& routine, const Request& request) {
  if (!routine.run) return as_results(request[0].constant.reshaped(request.result().extents));
  std::vector<Tensor> held, results(request.results.size());
  std::vector<std::byte*> addresses;
  std::vector<BufferId> ids;
  const auto add = [&](const Tensor& tensor) {
    ids.push_back(static_cast<BufferId>(addresses.size()));
    addresses.push_back(address_of(held.emplace_back(tensor)));
  };
  for (const Value& operand : request.operands)
    add(routine.reads_bytes && ids.empty() ? operand.constant : operand.constant.aligned());
  for (std::size_t i = 0; i < std::min(routine.most_results, results.size()); ++i)
    add(results[i] = request.machine.pool->tensor_for(request.results[i]));
  const gemm::detail::Buffer scratch = gemm::detail::allocate(routine.scratch_bytes);
  const std::size_t count = request.operands.size();
  routine.run({addresses.data(), std::span(ids).first(count), std::span(ids).subspan(count), scratch.get(),
               request.machine.threads});
  return results;
}

/// Like `as_call`, but a node that lowering made goes by the operators that it stands for.
std::vector<Tensor> as_lowered_call(Node call, const auto& compute) {
  try {
    return as_call(call, compute);
  } catch (const Error& error) {
    if (as_lowered(call) == nullptr) throw;
    throw Error(cat(summary_of(call), " ", place_of_call(call)), std::string(error.cause()));
  }
}

/// `used` becomes the routine that ran, if one did.
inline std::vector<Tensor> run_call(Node call, std::span<const Tensor> operands, const Machine& machine,
                                    MaybeRoutine& used) {
  if (!is_worth_preparing(call, operands, machine)) return machine.evaluators.run(call, operands);
  Request request{call, machine, {}, {}, true};
  std::vector<Tensor> results = as_lowered_call(call, [&] {
    for (std::size_t i = 0; i < operands.size(); ++i)
      request.operands.push_back(value_of(operands[i], call.input(i)));
    if (set_results(request, result_type_of(request))) used = fast_routine(request, false);
    return used ? run_routine(*used, request) : std::vector<Tensor>();
  });
  return used ? results : machine.evaluators.run(call, operands);
}

/// Runs an evaluator on a frame's operands, and copies its results into place.
inline Routine plain_routine(const Request& request) {
  const auto run = [request](const Frame& frame) {
    std::vector<Tensor> operands;
    for (const Value& value : request.operands) {
      const std::span bytes(frame.operand<std::byte>(operands.size()),
                            static_cast<std::size_t>(value.byte_count()));
      operands.push_back(!value || value.constant
                             ? value.constant
                             : Tensor::share(value.type.element_type(), value.extents, bytes, nullptr));
    }
    const std::vector<Tensor> results = request.machine.evaluators.run(request.call, operands);
    for (std::size_t i = 0; i < request.results.size(); ++i) {
      const Value& planned = request.results[i];
      if (results.at(i).extents() != planned.extents ||
          results[i].element_type() != planned.type.element_type())
        throw Error(to_string(request.call),
                    cat("it gave ", results[i].describe(), ", but inference said ", planned.type));
      std::copy(results[i].bytes().begin(), results[i].bytes().end(), frame.result<std::byte>(i));
    }
  };
  return {plain_kernel_name, run};
}

}  // namespace graft::detail::fast
