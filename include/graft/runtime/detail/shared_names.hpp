#pragma once

// Simplifying takes axes of one name to have one size, and most fusions need that. ONNX Runtime does not
// hold inputs to it: a merged decoder's first step has an empty past, whose axis is named after a longer one.

#include <algorithm>
#include <functional>
#include <graft/ir/clone.hpp>
#include <graft/ir/manager.hpp>
#include <graft/runtime/detail/program.hpp>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

namespace graft::detail::fast {

using Names = std::set<std::string, std::less<>>;

/// A copy in which each input's axis with one of these names has a size of its own.
inline Model with_unrelated_sizes(const Model& source, const Names& names) {
  Model model = clone(source);
  Transaction transaction = FuncGraphManager::manage(model.graph()).transact();
  for_each_node(model.graph(), [&](Node node) {
    if (!node.is<Parameter>()) return;
    std::vector<Dim> dims = node.shape().dims();
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      if (node.graph() != model.graph()) {
        if (!dims[axis].is_constant()) dims[axis] = {};
      } else if (names.contains(dims[axis].symbol_name())) {
        dims[axis] = Dim::symbol(cat("axis ", axis, " of input #", node.id()));
      }
    }
    if (dims != node.shape().dims())
      transaction.set_type(node.as<Parameter>(),
                           Type(node.element_type(), std::move(dims)).quantized(node.type().quantization()));
  });
  transaction.commit();
  return model;
}

/// Runs inputs whose namesakes agree on one program, and makes a second when some first do not.
class SharedNamesProgram final : public Program {
 public:
  using Compile = std::function<std::shared_ptr<const Program>(const Model&)>;

  /// Just the one program, if no name is shared.
  static std::shared_ptr<const Program> of(const Model& model, Compile compile) {
    std::vector<Namesakes> pairs = namesakes_in(model.graph());
    if (pairs.empty()) return compile(model);
    return std::make_shared<const SharedNamesProgram>(model, std::move(compile), std::move(pairs));
  }

  struct InputAxis {
    std::size_t input, axis;
  };

  struct Namesakes {
    std::string name;
    InputAxis first, later;
  };

  SharedNamesProgram(const Model& model, Compile compile, std::vector<Namesakes> pairs)
      : compile_(std::move(compile)),
        usual_(compile_(model)),
        source_(clone(model)),
        parameters_(source_.graph().parameters()),
        pairs_(std::move(pairs)) {}

  const Model& model() const override { return usual_->model(); }

  /// If the run fails, sizes that differ are the likely cause, so the error starts with them.
  std::vector<Tensor> run(const Run& run) const override {
    const std::span inputs = run.inputs;
    const auto pair =
        std::find_if(pairs_.begin(), pairs_.end(), [&](const auto& one) { return differ(one, inputs); });
    if (pair == pairs_.end()) return usual_->run(run);
    try {
      return unrelated_program(inputs)->run(run);
    } catch (const Error& error) {
      throw Error(cat("input ", quote(parameters_[pair->later.input].name())),
                  cat("dimension ", quote(pair->name), " is ", size_of(pair->later, inputs).value_or(0),
                      ", but ", size_of(pair->first, inputs).value_or(0), " in input ",
                      quote(parameters_[pair->first.input].name()), ", and the run fails: ", error.what()));
    }
  }

 private:
  static std::vector<Namesakes> namesakes_in(FuncGraph graph) {
    std::vector<Namesakes> pairs;
    std::map<std::string, InputAxis> firsts;
    const std::vector<Parameter> parameters = graph.parameters();
    for (std::size_t input = 0; input < parameters.size(); ++input) {
      const std::vector<Dim>& dims = parameters[input].shape().dims();
      for (std::size_t axis = 0; axis < dims.size(); ++axis) {
        const std::string name(dims[axis].symbol_name());
        if (name.empty()) continue;
        if (const auto [first, is_new] = firsts.try_emplace(name, InputAxis{input, axis}); !is_new)
          pairs.push_back({name, first->second, {input, axis}});
      }
    }
    return pairs;
  }

  /// Nothing if the input is missing or of the wrong rank, which any program refuses.
  std::optional<std::int64_t> size_of(InputAxis place, std::span<const Tensor> inputs) const {
    const Parameter parameter = parameters_[place.input];
    const bool is_given = place.input < inputs.size() && inputs[place.input];
    const Tensor& tensor = is_given ? inputs[place.input] : parameter.default_value();
    if (!tensor || !parameter.shape().has_rank(tensor.rank())) return {};
    return tensor.extents()[place.axis];
  }

  bool differ(const Namesakes& pair, std::span<const Tensor> inputs) const {
    const auto first = size_of(pair.first, inputs), later = size_of(pair.later, inputs);
    return first && later && first != later;
  }

  /// Names that have always agreed keep their meaning in it.
  std::shared_ptr<const Program> unrelated_program(std::span<const Tensor> inputs) const {
    const std::lock_guard lock(mutex_);
    const auto is_new = [&](const Namesakes& pair) {
      return differ(pair, inputs) && !names_.contains(pair.name);
    };
    if (std::none_of(pairs_.begin(), pairs_.end(), is_new)) return unrelated_;
    Names names = names_;
    for (const Namesakes& pair : pairs_) {
      if (is_new(pair)) names.insert(pair.name);
    }
    unrelated_ = compile_(with_unrelated_sizes(source_, names));
    names_ = std::move(names);
    return unrelated_;
  }

  Compile compile_;
  std::shared_ptr<const Program> usual_;
  Model source_;
  std::vector<Parameter> parameters_;
  std::vector<Namesakes> pairs_;
  mutable std::mutex mutex_;
  /// The names that `unrelated_` does not rely on.
  mutable Names names_;
  mutable std::shared_ptr<const Program> unrelated_;
};

}  // namespace graft::detail::fast
