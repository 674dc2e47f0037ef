#pragma once

#include <graft/eval/detail/arguments.hpp>
#include <graft/runtime/detail/shape_plan.hpp>
#include <graft/runtime/detail/workspace.hpp>
#include <list>
#include <mutex>

namespace graft::detail::fast {

/// Keeps a plan for each of the latest input shapes, and a workspace for each run that was ever under way at
/// once. A plan that makes way is reshaped into the new one.
class PlanCache {
  struct Entry {
    ShapePlan plan;
    /// The sizes of a State seldom come again.
    bool is_passing = false;
    int runs = 0;
  };

 public:
  PlanCache(FuncGraph graph, const Machine& machine)
      : graph_(graph), machine_(machine), parameters_(graph.parameters()) {
    for (const Node parameter : parameters_) is_switch_.push_back(is_switch(parameter) ? 1 : 0);
  }

  /// Makes the one plan of a graph whose inputs have fixed shapes. Null for any other graph.
  const ShapePlan* plan_ahead() {
    std::vector<Value> inputs;
    for (const Node parameter : parameters_) {
      if (!has_fixed_size(parameter.type()) || is_switch(parameter)) return nullptr;
      inputs.push_back(Value::of(parameter.type().without_values()));
    }
    return &plans_.emplace_front(ShapePlan(graph_, std::move(inputs), machine_)).plan;
  }

  /// A workspace and a plan, for one run. Moving between lists allocates nothing.
  class Loan {
   public:
    Loan(PlanCache& cache, std::span<const Tensor> inputs, bool is_passing) : cache_(cache) {
      std::list<Entry> spare;
      if (borrow(inputs, is_passing, spare)) return;
      const std::vector<Value>& values = workspace().values;
      cache.describe(inputs, workspace());
      if (spare.empty() || !spare.front().plan.reshape(values, cache.machine_)) {
        spare.clear();
        spare.push_back({ShapePlan(cache.graph_, values, cache.machine_)});
      }
      entry_ = &spare.front();
      entry_->is_passing = is_passing;
      entry_->runs = 1;
      const std::lock_guard lock(cache.mutex_);
      cache.plans_.splice(cache.plans_.begin(), spare);
    }
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() {
      const std::lock_guard lock(cache_.mutex_);
      --entry_->runs;
      cache_.idle_.splice(cache_.idle_.begin(), held_);
    }

    const ShapePlan& plan() const { return entry_->plan; }
    Workspace& workspace() { return held_.front(); }

   private:
    /// Returns whether there is a plan already. If not, one that may go is moved to `spare`.
    bool borrow(std::span<const Tensor> inputs, bool is_passing, std::list<Entry>& spare) {
      const std::lock_guard lock(cache_.mutex_);
      if (cache_.idle_.empty()) cache_.idle_.emplace_back();
      held_.splice(held_.begin(), cache_.idle_, cache_.idle_.begin());
      std::vector<const Tensor*>& arguments = workspace().arguments;
      arguments.clear();
      for (std::size_t i = 0; i < cache_.parameters_.size(); ++i)
        arguments.push_back(i < inputs.size() && inputs[i] ? &inputs[i]
                                                           : &cache_.parameters_[i].default_value());
      auto& plans = cache_.plans_;
      const auto found = std::find_if(plans.begin(), plans.end(),
                                      [&](const Entry& one) { return one.plan.serves(arguments); });
      if (found == plans.end() || inputs.size() > arguments.size()) {
        if (const auto old = cache_.least_needed(is_passing); old != plans.end())
          spare.splice(spare.begin(), plans, old);
        return false;
      }
      plans.splice(plans.begin(), plans, found);
      entry_ = &plans.front();
      entry_->is_passing = entry_->is_passing && is_passing;
      ++entry_->runs;
      return true;
    }

    PlanCache& cache_;
    std::list<Workspace> held_;
    Entry* entry_ = nullptr;
  };

 private:
  static constexpr std::size_t most_plans = 16;

  /// A condition on which the sizes of an If's results may depend. Each of its values gets a plan.
  static bool is_switch(Node parameter) {
    const std::vector<Use> uses = parameter.users();
    return parameter.element_type() == ElementType::boolean && parameter.shape().element_count().is(1) &&
           std::any_of(uses.begin(), uses.end(), [](const Use& use) {
             const std::vector<Type>& results = use.user.type().members();
             return use.user.is<op::If>() && !std::all_of(results.begin(), results.end(), has_fixed_size);
           });
  }

  std::list<Entry>::iterator least_needed(bool is_passing) {
    auto oldest = plans_.end();
    for (auto entry = plans_.begin(); entry != plans_.end(); ++entry) {
      if (entry->runs > 0) continue;
      if (is_passing && entry->is_passing) return entry;
      oldest = entry;
    }
    return plans_.size() < most_plans ? plans_.end() : oldest;
  }

  /// Quicker than `compatible`, and true for most that are.
  static bool plainly_fits(const Type& declared, const Tensor& x) {
    const std::vector<Dim>& dims = declared.shape().dims();
    return x && declared.element_type() == x.element_type() &&
           std::equal(dims.begin(), dims.end(), x.extents().begin(), x.extents().end(),
                      [](const Dim& dim, Index size) {
                        return dim.is(size) || (size > 0 && !dim.symbol_name().empty());
                      });
  }

  /// Checks the workspace's arguments, and sets its values.
  void describe(std::span<const Tensor> inputs, Workspace& workspace) const {
    if (inputs.size() > parameters_.size()) checked_arguments(graph_, inputs);
    workspace.values.resize(parameters_.size());
    Type stored;
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      const Tensor& x = *workspace.arguments[i];
      const Type& declared = parameters_[i].type();
      if (!plainly_fits(declared, x)) InputChecker().check(parameters_[i], x);
      // A decoder's many caches have one type.
      if (i == 0 || x.element_type() != stored.element_type() ||
          x.extents() != workspace.values[i - 1].extents)
        stored = Type::of(x);
      Value& value = workspace.values[i];
      value.type = declared.is_quantized() ? stored.quantized(declared.quantization()) : stored;
      value.extents = x.extents();
      if (is_switch_[i] != 0) value.constant = Tensor::filled(x.element_type(), x.extents(), x.at(0));
    }
  }

  FuncGraph graph_;
  const Machine& machine_;
  std::vector<Parameter> parameters_;
  std::vector<std::uint8_t> is_switch_;
  std::mutex mutex_;
  /// The latest first.
  std::list<Entry> plans_;
  std::list<Workspace> idle_;
};

}  // namespace graft::detail::fast
