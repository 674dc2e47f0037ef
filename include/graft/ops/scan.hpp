#pragma once

#include <graft/ops/ov/tensor_iterator.hpp>

namespace graft {
namespace op {

/// `(body, [states...], sequences...) -> (states..., scanned...)`: Runs a Body node for each element of the
/// sequences. The body takes the states and one element of each sequence, and gives the next states and one
/// element of each scanned result. An empty list of axes or directions stands for zeros.
struct Scan {
  static constexpr Arity arity{2, Arity::unlimited};
  static constexpr Traits traits = Traits::unrepeatable;

  /// How many of the operands are sequences.
  std::int64_t num_scan_inputs = 1;
  /// The axis along which each sequence is read.
  std::vector<std::int64_t> scan_input_axes = {};
  /// For each sequence, 1 to read it backwards.
  std::vector<std::int64_t> scan_input_directions = {};
  /// The axis along which each scanned result is stacked.
  std::vector<std::int64_t> scan_output_axes = {};
  /// For each scanned result, 1 to stack it backwards.
  std::vector<std::int64_t> scan_output_directions = {};

  static void attributes(auto& self, auto& visit) {
    visit("num_scan_inputs", self.num_scan_inputs);
    visit("scan_input_axes", self.scan_input_axes);
    visit("scan_input_directions", self.scan_input_directions);
    visit("scan_output_axes", self.scan_output_axes);
    visit("scan_output_directions", self.scan_output_directions);
  }

  Type infer(Operands x) const;
};

}  // namespace op

namespace detail::ops {

inline IteratorSlicing scan_slicing(const Extents& axes, const Extents& directions, std::size_t index,
                                    std::size_t count) {
  if ((!axes.empty() && axes.size() != count) || (!directions.empty() && directions.size() != count))
    fail("its axes or directions are not those of ", count, " sequences");
  const std::int64_t axis = axes.empty() ? 0 : axes[index];
  const std::int64_t direction = directions.empty() ? 0 : directions[index];
  if (direction != 0 && direction != 1) fail("a direction must be 0 or 1, not ", direction);
  return direction == 0 ? IteratorSlicing{axis} : IteratorSlicing{axis, -1, 0, -1};
}

/// The TensorIterator that does the same, but for the sliced axis, which a Scan's body does not see.
inline op::ov::TensorIterator as_iterator(const op::Scan& scan, FuncGraph body) {
  const std::size_t inputs = body.parameters().size(), outputs = body.outputs().size();
  const auto sequences = static_cast<std::size_t>(scan.num_scan_inputs);
  if (sequences == 0 || sequences > inputs)
    fail("it cannot scan ", scan.num_scan_inputs, " of ", inputs, " operands");
  const std::size_t states = inputs - sequences;
  if (outputs < states) fail("the body must have at least ", states, " outputs, but has ", outputs);
  op::ov::TensorIterator iterator;
  for (std::size_t i = 0; i < states; ++i) {
    iterator.inputs.push_back({.back_edge = i});
    iterator.outputs.push_back({i});
  }
  for (std::size_t i = 0; i < sequences; ++i)
    iterator.inputs.push_back({scan_slicing(scan.scan_input_axes, scan.scan_input_directions, i, sequences)});
  for (std::size_t i = 0; i < outputs - states; ++i)
    iterator.outputs.push_back(
        {states + i, scan_slicing(scan.scan_output_axes, scan.scan_output_directions, i, outputs - states)});
  return iterator;
}

inline Type with_new_axis(const Type& type, std::int64_t axis, const Dim& size) {
  if (!type.shape().has_rank()) return type.without_values();
  std::vector<Dim> dims = type.shape().dims();
  dims.insert(dims.begin() + static_cast<std::ptrdiff_t>(normalize_axis(axis, dims.size() + 1)), size);
  return {type.element_type(), std::move(dims)};
}

/// What a Scan's body gets of the operand.
inline Type scanned_element_type(const op::ov::TensorIterator::Input& input, const Type& operand) {
  if (!input.slicing || !operand.shape().has_rank()) return operand.without_values();
  std::vector<Dim> dims = operand.shape().dims();
  dims.erase(dims.begin() + static_cast<std::ptrdiff_t>(normalize_axis(input.slicing->axis, dims.size())));
  return {operand.element_type(), std::move(dims)};
}

inline Type infer_scan(const op::Scan& scan, Node body_operand, Operands x) {
  const std::vector<Type>& given = body_outputs(body_operand, x.size());
  const FuncGraph body = *body_operand.as<Body>();
  const op::ov::TensorIterator iterator = as_iterator(scan, body);
  const std::vector<Parameter> parameters = body.parameters();
  Dim length;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!x[i]) fail("operand ", i + 1, " cannot be omitted");
    const auto& input = iterator.inputs[i];
    if (const Type one = scanned_element_type(input, x[i].type()); !compatible(one, parameters[i].type()))
      fail("parameter ", i, " of the body is ", parameters[i].type(), ", but gets ", one);
    if (input.slicing) length = unify(length, x[i].shape()[input.slicing->axis], "the sequences' lengths");
  }
  std::vector<Type> results;
  results.reserve(given.size());
  for (const auto& [index, slicing] : iterator.outputs) {
    results.push_back(slicing ? with_new_axis(given[index], slicing->axis, length)
                              : either_type(x[index].type(), given[index].without_values()));
  }
  return Type::tuple(std::move(results));
}

}  // namespace detail::ops

inline Type op::Scan::infer(Operands x) const { return detail::ops::infer_scan(*this, x[0], x.after(1)); }

}  // namespace graft
