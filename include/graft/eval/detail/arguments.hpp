#pragma once

#include <graft/ir/func_graph.hpp>
#include <map>
#include <span>

namespace graft::detail::eval {

/// Checks a graph's inputs one by one, and learns from them what size each symbol has. Axes of one name may
/// differ, as in ONNX Runtime; the first gives the size.
class InputChecker {
 public:
  /// Throws an Error that names the input unless the tensor fits its type.
  void check(Node parameter, const Tensor& tensor) {
    if (!tensor) refuse(parameter, "no value was given");
    if (!compatible(parameter.type().stored(), Type::of(tensor)))
      refuse(parameter, cat("expected ", parameter.type(), ", but got ", tensor.describe()));
    const std::vector<Dim>& dims = parameter.shape().dims();
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      const std::string_view symbol = dims[axis].symbol_name();
      if (!symbol.empty()) sizes_.try_emplace(symbol, tensor.extents()[axis]);
    }
  }

  std::optional<std::int64_t> size_of(std::string_view symbol) const {
    const auto found = sizes_.find(symbol);
    return found != sizes_.end() ? std::optional(found->second) : std::nullopt;
  }

 private:
  [[noreturn]] static void refuse(Node parameter, const std::string& cause) {
    throw Error(cat("input ", quote(parameter.name())), cause);
  }

  std::map<std::string_view, std::int64_t> sizes_;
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

}  // namespace graft::detail::eval
