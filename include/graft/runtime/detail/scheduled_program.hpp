#pragma once

#include <graft/runtime/detail/lowering/pipeline.hpp>
#include <graft/runtime/detail/plan_cache.hpp>
#include <graft/runtime/detail/program.hpp>
#include <graft/runtime/detail/vector/table.hpp>

namespace graft::detail::fast {

inline Machine machine_for(const SessionOptions& options, const Evaluators& evaluators) {
  gemm::Options alone = options.gemm;
  alone.threads = {};
  const gemm::Engine<float> engine(alone);
  const gemm::Engine<std::int8_t> signed_engine(alone);
  return {gemm::detail::started(options.gemm.threads),
          engine,
          signed_engine,
          gemm::Engine<std::uint8_t>(alone),
          vector_kernels(engine.instruction_set()),
          byte_kernels(signed_engine.instruction_set()),
          evaluators,
          options.winograd,
          options.accelerator,
          options.accelerator ? options.accelerator->memory() : nullptr,
          uses_bf16(options) ? std::optional(gemm::Engine<BFloat16>(alone)) : std::nullopt,
          std::make_shared<TensorPool>()};
}

/// A lowered model, which runs by the plan for its inputs' sizes.
class ScheduledProgram final : public Program {
 public:
  ScheduledProgram(Model model, const SessionOptions& options, const Evaluators& evaluators)
      : machine_(machine_for(options, evaluators)),
        model_(lowered(std::move(model), machine_)),
        plans_(model_.graph(), machine_) {
    machine_.pool->make_room_for(model_.graph().outputs().size());
    CallByCall(model_.graph(), {}, machine_, Stopwatch(nullptr)).check_supported();
    name_kernels(plans_.plan_ahead());
  }

  const Model& model() const override { return model_; }

  std::vector<Tensor> run(const Run& run) const override {
    machine_.pool->trim();
    PlanCache::Loan loan(plans_, run.inputs, run.state != nullptr);
    const Stopwatch stopwatch(run.profile);
    if (loan.plan().is_whole()) return run_schedule(run, loan, stopwatch);
    if (run.state != nullptr) run.state->make_dense();
    std::vector<Tensor> outputs = run_in_two_parts(run, loan, stopwatch);
    for (std::size_t i = 0; run.into && i < outputs.size(); ++i) {
      if (run.is_carried(i)) continue;
      const std::span room = checked_room(i, *run.into, Value::of(Type::of(outputs[i])));
      std::copy_n(outputs[i].bytes().data(), room.size(), room.data());
    }
    if (run.state != nullptr) run.state->take(outputs);
    return outputs;
  }

 private:
  static Model lowered(Model model, const Machine& machine) {
    lower(model, machine);
    if (machine.device == nullptr) return model;
    for_each_node(model.graph(), [](Node node) {
      if (node.is<Constant>())
        node.set_user_data(std::make_shared<ResidentConstant>());  // so that all plans share it
    });
    return model;
  }

  std::vector<Tensor> run_schedule(const Run& run, PlanCache::Loan& loan, const Stopwatch& stopwatch) const
      try {
    const Schedule& schedule = loan.plan().schedule();
    std::vector<std::byte*>& places = loan.workspace().outputs;
    places.assign(schedule.outputs.size(), nullptr);
    std::vector<Tensor> outputs(run.into ? 0 : places.size());
    for (std::size_t i = 0; i < places.size(); ++i) {
      const Value& value = schedule.outputs[i].value;
      if (run.is_carried(i)) continue;
      places[i] = run.into ? checked_room(i, *run.into, value).data()
                           : address_of(outputs[i] = machine_.pool->tensor_for(value));
    }
    const auto result_of = [&](std::size_t output) {
      const auto& [value, buffer] = schedule.outputs[output];
      const Buffer& place = schedule.buffers[buffer];
      const bool grows_on_device =
          place.extended_input && schedule.steps[place.last_step].routine.is_on_device;
      return Carried::Next{value.type.element_type(), value.extents, value.byte_count(), place.extended_input,
                           grows_on_device ? machine_.device : nullptr};
    };
    std::vector<void*>& caches = loan.workspace().device_caches;
    if (machine_.device != nullptr) caches.assign(loan.workspace().arguments.size(), nullptr);
    const Index cache_rows = run.state != nullptr ? run.state->make_room(result_of, places, caches) : 0;
    loan.workspace().run(schedule, machine_, stopwatch, cache_rows);
    if (run.state != nullptr) run.state->advance(result_of);
    return outputs;
  } catch (const std::bad_alloc&) {
    fail("there is not enough memory for the model's values");
  }

  std::vector<Tensor> run_in_two_parts(const Run& run, PlanCache::Loan& loan,
                                       const Stopwatch& stopwatch) const {
    const ShapePlan& plan = loan.plan();
    std::vector<Tensor> values = checked_arguments(model_.graph(), run.inputs);
    for (Tensor& value : run_schedule({run.inputs}, loan, stopwatch)) values.push_back(std::move(value));
    if (run.profile == nullptr && plan.rest()) return plan.rest()->run(std::move(values));
    return CallByCall(model_.graph(), plan.border(), machine_, stopwatch).run(std::move(values));
  }

  std::span<std::byte> checked_room(std::size_t index, Places places, const Value& value) const {
    const std::span room = places[index];
    const bool is_aligned =
        value.width() <= 1 ||
        reinterpret_cast<std::uintptr_t>(room.data()) % static_cast<std::size_t>(value.width()) == 0;
    if (std::ssize(room) == value.byte_count() && is_aligned && has_fixed_size(value.type)) return room;
    throw Error(cat("output ", quote(model_.graph().output_names()[index])),
                cat(value.type, " does not fit ", room.size(), is_aligned ? " bytes" : " misaligned bytes"));
  }

  void name_kernels(const ShapePlan* plan) {
    const auto otherwise = std::make_shared<const KernelInfo>(
        plan != nullptr && plan->is_whole() ? "none" : "chosen when the sizes are known");
    for_each_node(model_.graph(), [&](Node node) {
      if (node.kind() == NodeKind::call) node.set_kernel_info(otherwise);
    });
    if (plan != nullptr) name_kernels_of(plan->schedule());
  }

  static void name_kernels_of(const Schedule& schedule) {
    for (const ScheduledCall& step : schedule.steps) {
      step.call.set_kernel_info(std::make_shared<const KernelInfo>(step.routine.kernel));
      for (const BodySchedule& body : step.routine.bodies) name_kernels_of(*body);
    }
  }

  Machine machine_;
  Model model_;
  mutable PlanCache plans_;
};

template <class>
std::shared_ptr<const Program> make_program(Model simplified, const SessionOptions& options,
                                            const Evaluators& evaluators) {
  return std::make_shared<const ScheduledProgram>(std::move(simplified), options, evaluators);
}

}  // namespace graft::detail::fast
