#pragma once

#include <algorithm>
#include <graft/ir/builder.hpp>
#include <graft/ops.hpp>
#include <string>

namespace graft::detail::formats {

/// A value that lasts from one run to the next, as an input and an output of the main graph.
class Variable {
 public:
  /// `type` must cover each value that it gets. An `initial` value that is no constant cannot be the input's
  /// default, so the default is then an empty tensor, which stands for it.
  Variable(Builder& main, std::string_view name, const Type& type, Node initial) {
    const std::string own_name = unused_name(main.graph(), std::string(name));
    if (!compatible(type, initial.type()))
      fail("variable ", quote(name), " is ", type, ", but starts as ", initial.type());
    if (const auto constant = initial.as<Constant>()) {
      start_ = input_ = main.parameter(own_name, with_named_sizes(type, own_name), *constant);
      return;
    }
    const Shape& shape = type.shape();
    is_flattened_ = shape.is_static();
    const Type stored =
        is_flattened_ ? Type(type.element_type(), {Dim()}).quantized(type.quantization()) : type;
    input_ = main.parameter(own_name, with_named_sizes(stored, own_name), least_tensor(stored));
    const Body first = main.body([&](Builder& b) { b.outputs({initial}); });
    const Body later = main.body(
        [&](Builder& b) { b.outputs({is_flattened_ ? in_shape(b, input_, *shape.extents()) : input_}); });
    const Node is_empty = main.call<op::Equal>(main.call<op::Size>(input_), 0);
    start_ = main.element(main.call<op::If>(is_empty, first, later), 0);
    if (start_.type().quantization() != type.quantization())
      fail("variable ", quote(name), " is quantised, but has neither one size nor a constant to start from");
  }

  /// Its value as a run starts.
  Node start() const { return start_; }

  /// The graph's output for its value as a run ends.
  Output ending_as(Builder& main, Node value) const {
    return {is_flattened_ ? in_shape(main, value, {-1}) : value,
            unused_name(main.graph(), cat(input_.name(), " (next)"))};
  }

  /// Zeros, with no places on the axes whose sizes are open.
  static Tensor least_tensor(const Type& type) {
    Extents sizes(type.shape().has_rank() ? 0 : 1, 0);
    for (const Dim& size : type.shape().dims()) sizes.push_back(size.constant().value_or(0));
    return Tensor::filled(type.element_type(), sizes, 0);
  }

 private:
  static std::string unused_name(FuncGraph graph, std::string name) {
    const std::vector<Parameter> inputs = graph.parameters();
    while (std::any_of(inputs.begin(), inputs.end(), [&](Node input) { return input.name() == name; }))
      name += '_';
    return name;
  }

  /// With names of their own, since they need not be those of any other input.
  static Type with_named_sizes(const Type& type, std::string name) {
    if (!type.shape().has_rank()) return type.without_values();
    std::replace(name.begin(), name.end(), '+', '_');
    std::vector<Dim> dims = type.shape().dims();
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      if (!dims[axis].is_constant()) dims[axis] = Dim::symbol(cat(name, "_", axis));
    }
    return Type(type.element_type(), std::move(dims)).quantized(type.quantization());
  }

  static Node in_shape(Builder& b, Node value, const Extents& sizes) {
    const op::Reshape reshape{.allowzero = true};
    if (!value.type().is_quantized()) return b.call(reshape, value, Tensor::list(sizes));
    return b.call(op::Quantized{reshape, value.element_type(), value.type().quantization()}, value,
                  Tensor::list(sizes));
  }

  Node input_, start_;
  /// A fixed shape leaves no room for an empty tensor, so the input and the output are lists.
  bool is_flattened_ = false;
};

}  // namespace graft::detail::formats
