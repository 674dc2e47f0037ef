#pragma once

#include <graft/eval/interpreter.hpp>
#include <graft/runtime/detail/lowering/pipeline.hpp>
#include <graft/runtime/detail/program.hpp>
#include <graft/runtime/detail/scheduler.hpp>
#include <graft/runtime/detail/workspace.hpp>
#include <list>
#include <mutex>

namespace graft::detail::fast {

/// Keeps a schedule for each of the latest input shapes, and a workspace for each run that was ever under
/// way at once. Where there can be no schedule, an Interpreter runs the same routines call by call.
class ScheduledProgram final : public Program {
 public:
  ScheduledProgram(Model model, const SessionOptions& options, const Evaluators& evaluators)
      : machine_(options, evaluators),
        model_(lowered(std::move(model), machine_)),
        parameters_(model_.graph().parameters()),
        interpreter_(interpreter_for(Stopwatch(nullptr))) {
    interpreter_.check_supported();
    name_kernels();
  }

  const Model& model() const override { return model_; }

  std::vector<Tensor> run(std::span<const Tensor> inputs, Profile* profile) const override {
    const Loan loan(*this, inputs);
    if (!loan.plan->schedule)
      return profile != nullptr ? interpreter_for(Stopwatch(profile)).run(inputs) : interpreter_.run(inputs);
    std::vector<Tensor> outputs;
    std::vector<std::span<std::byte>> places;
    with_memory_errors([&] {
      for (const Placed& output : loan.plan->schedule->outputs) {
        const Tensor& tensor = outputs.emplace_back(unset_tensor(output.value));
        places.emplace_back(address_of(tensor), tensor.bytes().size());
      }
      loan.run(places, profile);
    });
    return outputs;
  }

  void run_into(std::span<const Tensor> inputs,
                std::span<const std::span<std::byte>> outputs) const override {
    const std::size_t count = model_.graph().outputs().size();
    if (outputs.size() != count) fail(outputs.size(), " outputs were given, but the model has ", count);
    const Loan loan(*this, inputs);
    if (const std::optional<Schedule>& schedule = loan.plan->schedule) {
      for (std::size_t i = 0; i < count; ++i) check_room(i, outputs[i], schedule->outputs[i].value);
      return with_memory_errors([&] { loan.run(outputs, nullptr); });
    }
    const std::vector<Tensor> results = interpreter_.run(inputs);
    for (std::size_t i = 0; i < count; ++i) {
      check_room(i, outputs[i], Value::of(Type::of(results[i])));
      std::copy_n(results[i].bytes().data(), outputs[i].size(), outputs[i].data());
    }
  }

 private:
  static constexpr std::size_t most_plans = 16;

  struct ShapePlan {
    std::vector<Value> inputs;
    std::optional<Schedule> schedule;

    bool serves(std::span<const Tensor* const> arguments) const {
      return std::equal(
          inputs.begin(), inputs.end(), arguments.begin(), [](const Value& value, const Tensor* tensor) {
            return value.type.element_type() == tensor->element_type() && value.extents == tensor->extents();
          });
    }
  };

  /// A workspace and a plan, for one run. Moving between lists allocates nothing.
  class Loan {
   public:
    Loan(const ScheduledProgram& program, std::span<const Tensor> inputs) : program_(program) {
      if (!borrow(inputs)) plan = program.add_plan(program.checked_types(inputs));
    }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() {
      const std::lock_guard lock(program_.mutex_);
      program_.idle_.splice(program_.idle_.begin(), held_);
    }

    void run(std::span<const std::span<std::byte>> outputs, Profile* profile) const {
      held_.front().run(*plan->schedule, outputs, program_.machine_.threads, profile);
    }

    std::shared_ptr<const ShapePlan> plan;

   private:
    /// Returns whether there is a plan already.
    bool borrow(std::span<const Tensor> inputs) {
      const std::lock_guard lock(program_.mutex_);
      if (program_.idle_.empty()) program_.idle_.emplace_back();
      held_.splice(held_.begin(), program_.idle_, program_.idle_.begin());
      std::vector<const Tensor*>& arguments = held_.front().arguments;
      arguments.clear();
      for (std::size_t i = 0; i < program_.parameters_.size(); ++i)
        arguments.push_back(i < inputs.size() && inputs[i] ? &inputs[i]
                                                           : &program_.parameters_[i].default_value());
      auto& plans = program_.plans_;
      const auto found =
          std::find_if(plans.begin(), plans.end(), [&](const auto& one) { return one->serves(arguments); });
      if (found == plans.end() || inputs.size() > arguments.size()) return false;
      plans.splice(plans.begin(), plans, found);
      plan = plans.front();
      return true;
    }

    const ScheduledProgram& program_;
    mutable std::list<Workspace> held_;
  };

  static Model lowered(Model model, const Machine& machine) {
    lower(model, machine);
    return model;
  }

  static void with_memory_errors(const auto& action) {
    try {
      action();
    } catch (const std::bad_alloc&) {
      fail("there is not enough memory for the model's values");
    }
  }

  void check_room(std::size_t index, std::span<std::byte> room, const Value& value) const {
    const bool is_aligned =
        value.width() <= 1 ||
        reinterpret_cast<std::uintptr_t>(room.data()) % static_cast<std::size_t>(value.width()) == 0;
    if (std::ssize(room) == value.byte_count() && is_aligned && has_fixed_size(value.type)) return;
    throw Error(cat("output ", quote(model_.graph().output_names()[index])),
                cat(value.type, " does not fit ", room.size(), is_aligned ? " bytes" : " misaligned bytes"));
  }

  std::vector<Type> checked_types(std::span<const Tensor> inputs) const {
    std::vector<Type> types;
    for (const Tensor& argument : checked_arguments(model_.graph(), inputs))
      types.push_back(value_of(argument, parameters_[types.size()]).type);
    return types;
  }

  std::shared_ptr<const ShapePlan> add_plan(const std::vector<Type>& inputs) const {
    const auto plan = std::make_shared<ShapePlan>();
    for (const Type& type : inputs) plan->inputs.push_back(Value::of(type.without_values()));
    try {
      plan->schedule = Scheduler::schedule(model_.graph(), plan->inputs, machine_);
    } catch (const Error&) {
      plan->schedule.reset();  // running call by call meets the same fault, and says where
    } catch (const std::bad_alloc&) {
      plan->schedule.reset();
    }
    const std::lock_guard lock(mutex_);
    plans_.push_front(plan);
    if (plans_.size() > most_plans) plans_.pop_back();
    return plan;
  }

  Interpreter interpreter_for(const Stopwatch& stopwatch) const {
    return {model_, [&](Node call) -> Kernel {
              if (!can_run(call, machine_)) return {};
              return [this, call, stopwatch](std::span<const Tensor> operands) {
                const double start = stopwatch.now();
                MaybeRoutine used;
                std::vector<Tensor> results = run_call(call, operands, machine_, used);
                stopwatch.record(call, used ? *used : Routine{plain_kernel_name}, start);
                return results;
              };
            }};
  }

  /// With fixed input shapes, this also makes the one plan.
  void name_kernels() {
    std::vector<Type> types;
    types.reserve(parameters_.size());
    for (const Node parameter : parameters_) types.push_back(parameter.type());
    const auto plan = std::all_of(types.begin(), types.end(), has_fixed_size) ? add_plan(types) : nullptr;
    const bool is_scheduled = plan && plan->schedule;
    const auto otherwise =
        std::make_shared<const KernelInfo>(is_scheduled ? "none" : "chosen when the sizes are known");
    for_each_node(model_.graph(), [&](Node node) {
      if (node.kind() == NodeKind::call) node.set_kernel_info(otherwise);
    });
    if (is_scheduled) name_kernels_of(*plan->schedule);
  }

  static void name_kernels_of(const Schedule& schedule) {
    for (const ScheduledCall& step : schedule.steps) {
      step.call.set_kernel_info(std::make_shared<const KernelInfo>(step.routine.kernel));
      for (const BodySchedule& body : step.routine.bodies) name_kernels_of(*body);
    }
  }

  Machine machine_;
  Model model_;
  std::vector<Parameter> parameters_;
  Interpreter interpreter_;
  mutable std::mutex mutex_;
  /// The latest first.
  mutable std::list<std::shared_ptr<const ShapePlan>> plans_;
  mutable std::list<Workspace> idle_;
};

template <class>
std::shared_ptr<const Program> make_program(Model simplified, const SessionOptions& options,
                                            const Evaluators& evaluators) {
  return std::make_shared<const ScheduledProgram>(std::move(simplified), options, evaluators);
}

}  // namespace graft::detail::fast
