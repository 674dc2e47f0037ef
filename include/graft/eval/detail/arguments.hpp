#pragma once

#include <graft/ir/func_graph.hpp>
#include <map>
#include <span>

namespace graft::detail {

/// Checks a graph's inputs one by one, and learns from them what size each symbol has.
class InputChecker {
 public:
  /// Throws an Error that names the input unless the tensor fits its type and agrees with those before it.
  void check(Node parameter, const Tensor& tensor) {
    if (!tensor) refuse(parameter, "no value was given");
    if (!compatible(parameter.type().stored(), Type::of(tensor)))
      refuse(parameter, cat("expected ", parameter.type(), ", but got ", tensor.describe()));
    const std::vector<Dim>& dims = parameter.shape().dims();
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      const std::string_view symbol = dims[axis].symbol_name();
      if (symbol.empty()) continue;
      const std::int64_t size = tensor.extents()[axis];
      const Binding& first = bindings_.try_emplace(symbol, Binding{size, parameter}).first->second;
      if (first.size == size) continue;
      refuse(parameter, cat("dimension ", quote(symbol), " is ", size, " in ", tensor.describe(), ", but ",
                            first.size, " in input ", quote(first.source.name())));
    }
  }

  std::optional<std::int64_t> size_of(std::string_view symbol) const {
    const auto found = bindings_.find(symbol);
    return found != bindings_.end() ? std::optional(found->second.size) : std::nullopt;
  }

 private:
  struct Binding {
    std::int64_t size;
    Node source;
  };

  [[noreturn]] static void refuse(Node parameter, const std::string& cause) {
    throw Error(cat("input ", quote(parameter.name())), cause);
  }

  std::map<std::string_view, Binding> bindings_;
};

/// A checked tensor for each parameter: its input, or else its default.
inline std::vector<Tensor> checked_arguments(FuncGraph graph, std::span<const Tensor> inputs) {
  const std::vector<Parameter> parameters = graph.parameters();
  if (inputs.size() > parameters.size())
    fail(inputs.size(), " inputs were given, but the model takes ", parameters.size());
  std::vector<Tensor> arguments(parameters.size());
  InputChecker checker;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    arguments[i] = i < inputs.size() && inputs[i] ? inputs[i] : parameters[i].default_value();
    checker.check(parameters[i], arguments[i]);
  }
  return arguments;
}

}  // namespace graft::detail
