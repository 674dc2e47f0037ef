#pragma once

// IF and WHILE. The variables that a subgraph changes go in and out of its body like its other values. Only
// building a body tells which those are, and which sizes last, so it is built until nothing new turns up.

#include <functional>
#include <graft/formats/tflite/detail/running/building.hpp>
#include <graft/formats/tflite/detail/running/variables.hpp>

namespace graft::tflite::detail::running {

/// Adds a subgraph's nodes, and gives its outputs.
using Inline = std::function<std::vector<Node>(Builder&, const std::vector<Node>& arguments)>;

class ControlFlow {
 public:
  ControlFlow(Builder& b, Variables& variables) : b_(b), variables_(variables) {}

  std::vector<Node> branch(const std::vector<Node>& operands, const Inline& then, const Inline& otherwise) {
    require(!operands.empty(), "without a condition");
    const std::vector<Node> arguments(operands.begin() + 1, operands.end());
    for (;;) {
      const std::size_t known = changed_.size();
      const Body first = body([&](Builder& b) { return then(b, arguments); });
      const Body second = body([&](Builder& b) { return otherwise(b, arguments); });
      if (changed_.size() != known) continue;
      const Node call = b_.call<op::If>(operands[0], first, second);
      for (const Node one : {Node(first), Node(second)}) {
        for (std::size_t i = 0; i < call.type().members().size(); ++i)
          require_stored_alike(call.type().members()[i], one.type().members()[i]);
      }
      return results_of(call);
    }
  }

  /// What the subgraph hands on unchanged, such as weights, the body takes from outside.
  std::vector<Node> loop(const std::vector<Node>& operands, const Inline& condition, const Inline& step) {
    const Node first = truth(b_, condition(b_, operands));
    for (;;) {
      has_learnt_ = false;
      const std::size_t known = changed_.size();
      const Body repeated = body([&](Builder& b) { return iteration(b, operands, condition, step); });
      if (has_learnt_ || changed_.size() != known) continue;
      std::vector<Node> all{repeated, Node(), first};
      for (const auto& [place, type] : carried_) all.push_back(operands[place]);
      for (const std::string& key : changed_) all.push_back(variables_.value(key));
      const Node call = b_.call(op::Loop{}, all);
      for (std::size_t i = 3; i < all.size(); ++i)
        require_stored_alike(call.type().members()[i - 3], all[i].type());
      const std::vector<Node> last = results_of(call);
      std::vector<Node> results = operands;
      auto next = last.begin();
      for (const auto& [place, type] : carried_) results[place] = *next++;
      return results;
    }
  }

 private:
  static void require_stored_alike(const Type& result, const Type& given) {
    require(result.element_type() == given.element_type() && result.quantization() == given.quantization(),
            "with a result that is not always stored as ", given);
  }

  static Node truth(Builder& b, const std::vector<Node>& outputs) {
    require(outputs.size() == 1, "with a condition that has ", outputs.size(), " outputs");
    return reshaped(b, outputs[0], {});
  }

  /// Its outputs are those of `fill`, and then the variables known to change.
  Body body(const std::function<std::vector<Node>(Builder&)>& fill) {
    const Variables::Values before = variables_.assigned();
    const Body made = b_.body([&](Builder& b) {
      std::vector<Node> outputs = fill(b);
      for (const std::string& key : changed_) outputs.push_back(variables_.value(key));
      b.outputs({outputs.begin(), outputs.end()});
    });
    const Variables::Values after = std::exchange(variables_.assigned(), before);
    for (const auto& [key, value] : after) {
      const Node outside = variables_.value(key);
      if (outside && outside != value && std::count(changed_.begin(), changed_.end(), key) == 0)
        changed_.push_back(key);
    }
    return made;
  }

  std::vector<Node> iteration(Builder& b, const std::vector<Node>& operands, const Inline& condition,
                              const Inline& step) {
    b.parameter({}, {ElementType::i64, {}});
    b.parameter({}, {ElementType::boolean, {}});
    std::vector<Node> arguments = operands;
    for (const auto& [place, type] : carried_) arguments[place] = b.parameter({}, type);
    for (const std::string& key : changed_) {
      const Type& type = variable_types_.try_emplace(key, variables_.value(key).type()).first->second;
      variables_.assigned()[key] = b.parameter({}, type.without_values());
    }
    const std::vector<Node> next = step(b, arguments);
    require(next.size() == operands.size(), "with a body that gives ", next.size(), " values for ",
            operands.size());
    std::vector<Node> outputs{truth(b, condition(b, next))};
    for (std::size_t place = 0; place < next.size(); ++place) {
      if (carried_.contains(place)) {
        outputs.push_back(next[place]);
        widen(carried_[place], next[place]);
      } else if (next[place] != operands[place]) {
        carried_[place] = operands[place].type().without_values();
        has_learnt_ = true;
      }
    }
    for (const std::string& key : changed_) widen(variable_types_[key], variables_.value(key));
    return outputs;
  }

  void widen(Type& type, Node value) {
    const Type wider = covering(type, value.type());
    has_learnt_ = has_learnt_ || wider != type;
    type = wider;
  }

  /// The variables take the last ones.
  std::vector<Node> results_of(Node call) {
    std::vector<Node> results(call.type().members().size());
    for (std::size_t i = 0; i < results.size(); ++i) results[i] = b_.element(call, i);
    for (auto key = changed_.rbegin(); key != changed_.rend(); ++key, results.pop_back())
      variables_.assigned()[*key] = results.back();
    return results;
  }

  Builder& b_;
  Variables& variables_;
  std::vector<std::string> changed_;
  /// Of a loop: the types of the operands that change, by their places, and those of the variables.
  std::map<std::size_t, Type> carried_;
  Variables::Types variable_types_;
  bool has_learnt_ = false;
};

}  // namespace graft::tflite::detail::running
