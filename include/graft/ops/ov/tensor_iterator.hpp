#pragma once

#include <graft/ops/control.hpp>
#include <string>

namespace graft {
namespace op::ov {

/// `(body, [inputs...]) -> (outputs...)`: Runs a Body node once for each slice of its sliced inputs. There is
/// one input for each parameter of the body. It is unrepeatable because a body may be.
struct TensorIterator {
  static constexpr Arity arity{1, Arity::unlimited};
  static constexpr Traits traits = Traits::unrepeatable;

  /// A walk along an axis in parts, which keep that axis. Both bounds are included, and count from the end if
  /// negative: backwards is start -1, end 0 and stride -1.
  struct Slicing {
    std::int64_t axis = 0;
    std::int64_t start = 0;
    std::int64_t end = -1;
    std::int64_t stride = 1;
    std::int64_t part_size = 1;

    friend bool operator==(const Slicing&, const Slicing&) = default;
  };

  /// What a parameter gets. With neither field, that is its whole operand in every iteration.
  struct Input {
    std::optional<Slicing> slicing = {};
    /// The body's output that it gets from the second iteration on.
    std::optional<std::size_t> back_edge = {};
  };

  struct Output {
    /// Which of the body's outputs it is.
    std::size_t index = 0;
    /// Joins all iterations along the axis, last first for a negative stride. Without it, the last alone.
    std::optional<Slicing> slicing = {};
  };

  /// One for each parameter of the body.
  std::vector<Input> inputs = {};
  /// One for each result.
  std::vector<Output> outputs = {};

  /// As text, which cannot be set.
  template <class Self>
  static void attributes(Self& self, auto& visit) {
    if constexpr (std::is_const_v<Self>) {
      visit("inputs", self.input_texts());
      visit("outputs", self.output_texts());
    }
  }

  Type infer(Operands x) const;

 private:
  static std::string text(const Slicing& slicing) {
    return detail::cat("axis ", slicing.axis, " from ", slicing.start, " to ", slicing.end, " by ",
                       slicing.stride, " in parts of ", slicing.part_size);
  }

  std::vector<std::string> input_texts() const {
    std::vector<std::string> texts;
    texts.reserve(inputs.size());
    for (const auto& [slicing, back_edge] : inputs)
      texts.push_back(slicing ? text(*slicing) : back_edge ? detail::cat("then ", *back_edge) : "invariant");
    return texts;
  }

  std::vector<std::string> output_texts() const {
    std::vector<std::string> texts;
    texts.reserve(outputs.size());
    for (const auto& [index, slicing] : outputs)
      texts.push_back(slicing ? detail::cat(index, " on ", text(*slicing)) : detail::cat("last ", index));
    return texts;
  }
};

}  // namespace op::ov

namespace detail::ops {

using IteratorSlicing = op::ov::TensorIterator::Slicing;

inline Dim iterator_bound(std::int64_t bound, const Dim& size) { return bound < 0 ? size + bound : bound; }

/// How many parts the walk takes from an axis of that size. Unknown if it leaves the axis.
inline Dim iteration_count(const IteratorSlicing& slicing, const Dim& size) {
  if (slicing.part_size < 1 || slicing.stride == 0)
    fail("it cannot slice with a stride of ", slicing.stride, " in parts of ", slicing.part_size);
  const Dim low = iterator_bound(slicing.stride > 0 ? slicing.start : slicing.end, size);
  const Dim past = iterator_bound(slicing.stride > 0 ? slicing.end : slicing.start, size) + 1;
  if (at_most(0, low) == Truth::no || at_most(low, past) == Truth::no || at_most(past, size) == Truth::no)
    return {};
  return (past - low) / slicing.part_size;
}

inline Type with_size_on_axis(const Type& type, std::int64_t axis, const Dim& size) {
  if (!type.shape().has_rank()) return type;
  std::vector<Dim> dims = type.shape().dims();
  dims[normalize_axis(axis, dims.size())] = size;
  return {type.element_type(), std::move(dims)};
}

/// What the body's parameter gets of the operand.
inline Type iterated_type(const op::ov::TensorIterator::Input& input, const Type& operand) {
  if (!input.slicing) return operand.without_values();
  return with_size_on_axis(operand, input.slicing->axis, input.slicing->part_size);
}

inline void require_body_output(std::size_t index, std::size_t count) {
  if (index >= count) fail("the body has no output ", index);
}

/// Checks the operands against the body's parameters, and gives the number of iterations.
inline Dim checked_iterations(const op::ov::TensorIterator& iterator, FuncGraph body, Operands x) {
  Dim count;
  const std::vector<Parameter> parameters = body.parameters();
  for (std::size_t i = 0; i < x.size(); ++i) {
    const auto& input = iterator.inputs[i];
    if (!x[i]) fail("operand ", i + 1, " cannot be omitted");
    if (input.slicing && input.back_edge) fail("operand ", i + 1, " is sliced and has a back edge");
    if (input.back_edge) require_body_output(*input.back_edge, body.outputs().size());
    if (const Type given = iterated_type(input, x[i].type()); !compatible(given, parameters[i].type()))
      fail("parameter ", i, " of the body is ", parameters[i].type(), ", but gets ", given);
    if (!input.slicing) continue;
    const Dim parts = iteration_count(*input.slicing, x[i].shape()[input.slicing->axis]);
    if (!parts.is_unknown()) count = unify(count, parts, "the numbers of slices");
  }
  return count;
}

}  // namespace detail::ops

inline Type op::ov::TensorIterator::infer(Operands x) const {
  if (x.size() != 1 + inputs.size())
    detail::fail("it describes ", inputs.size(), " inputs, but has ", x.size() - 1);
  const std::vector<Type>& given = detail::ops::body_outputs(x[0], inputs.size());
  const Dim count = detail::ops::checked_iterations(*this, *x[0].as<Body>(), x.after(1));
  std::vector<Type> results;
  for (const auto& [index, slicing] : outputs) {
    detail::ops::require_body_output(index, given.size());
    const Type one = given[index].without_values();
    results.push_back(
        slicing ? detail::ops::with_size_on_axis(one, slicing->axis, one.shape()[slicing->axis] * count)
                : one);
  }
  return Type::tuple(std::move(results));
}

}  // namespace graft
