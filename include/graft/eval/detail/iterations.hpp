#pragma once

// What the body of a TensorIterator or Scan gets in each iteration, and what becomes of its outputs.

#include <algorithm>
#include <graft/eval/inputs.hpp>
#include <graft/ops/scan.hpp>
#include <utility>

namespace graft::detail::eval {

/// The bytes of one step along the axis. Throws for elements that are not whole bytes.
inline std::int64_t bytes_for_each_step(const Tensor& tensor, std::size_t axis) {
  if (bit_width(tensor.element_type()) < 8)
    fail("elements of type ", tensor.element_type(), " cannot be iterated over");
  const auto inner = static_cast<std::int64_t>(element_count(std::span(tensor.extents()).subspan(axis + 1)));
  return inner * (bit_width(tensor.element_type()) / 8);
}

inline Tensor iteration_slice(const Tensor& whole, const IteratorSlicing& slicing, std::int64_t iteration) {
  const std::size_t axis = normalize_axis(slicing.axis, whole.rank());
  Extents extents = whole.extents();
  const std::int64_t size = std::exchange(extents[axis], slicing.part_size);
  const Dim reached = iterator_bound(slicing.start, size) + Dim(iteration) * slicing.stride;
  const std::int64_t first =
      (slicing.stride > 0 ? reached : reached + 1 - slicing.part_size).constant().value_or(-1);
  if (first < 0 || first > size - slicing.part_size)
    fail("slice ", iteration, " lies outside ", whole.describe());
  const std::int64_t step = bytes_for_each_step(whole, axis);
  return Tensor::generate_bytes(whole.element_type(), std::move(extents), [&](std::span<std::byte> out) {
    auto next = out.begin();
    for (std::int64_t block = 0; next != out.end(); ++block)
      next =
          std::copy_n(whole.bytes().begin() + (block * size + first) * step, slicing.part_size * step, next);
  });
}

/// What a loop of no iterations stacks up. Sizes that are not known count as 0.
inline Tensor empty_result(const Type& type) {
  if (type.element_type() == ElementType::unknown) fail("a scanned output of no iterations has no type");
  Extents extents;
  for (const Dim& dim : type.shape().dims()) extents.push_back(dim.constant().value_or(0));
  if (extents.empty()) extents.push_back(0);
  return Tensor::share(type.element_type(), std::move(extents), {}, nullptr);
}

/// What a Scan, or with `keeps_axis` a TensorIterator, gives if it has no slices. `types` are those of its
/// body's outputs.
inline std::vector<Tensor> uniterated(const op::ov::TensorIterator& iterator, bool keeps_axis,
                                      const std::vector<Type>& types, const std::vector<Tensor>& operands) {
  std::vector<Tensor> results;
  results.reserve(iterator.outputs.size());
  for (const auto& output : iterator.outputs) {
    require_body_output(output.index, types.size());
    if (const auto& slicing = output.slicing) {
      results.push_back(empty_result(keeps_axis ? with_size_on_axis(types[output.index], slicing->axis, 0)
                                                : with_new_axis(types[output.index], slicing->axis, 0)));
      continue;
    }
    const auto state = std::find_if(iterator.inputs.begin(), iterator.inputs.end(),
                                    [&](const auto& input) { return input.back_edge == output.index; });
    if (state == iterator.inputs.end())
      fail("it has no iterations, so its body's output ", output.index, " has no last value");
    results.push_back(operands[static_cast<std::size_t>(state - iterator.inputs.begin())]);
  }
  return results;
}

inline Tensor joined_iterations(std::vector<Tensor> parts, const IteratorSlicing& slicing) {
  if (slicing.stride < 0) std::reverse(parts.begin(), parts.end());
  const Tensor& first = parts.front();
  for (const Tensor& part : parts) {
    if (part.element_type() != first.element_type() || part.extents() != first.extents())
      fail("a joined output changes from ", first.describe(), " to ", part.describe());
  }
  const std::size_t axis = normalize_axis(slicing.axis, first.rank());
  const std::int64_t length = first.extents()[axis] * bytes_for_each_step(first, axis);
  Extents extents = first.extents();
  extents[axis] = checked_multiply(extents[axis], std::ssize(parts)).value_or(-1);
  return Tensor::generate_bytes(first.element_type(), std::move(extents), [&](std::span<std::byte> out) {
    auto next = out.begin();
    for (std::int64_t block = 0; next != out.end(); ++block) {
      for (const Tensor& part : parts)
        next = std::copy_n(part.bytes().begin() + block * length, length, next);
    }
  });
}

/// One run of a TensorIterator: `while (goes_on()) take(body(arguments()))`.
class Iterations {
 public:
  /// The operands are those after the body, and there must be a slice.
  Iterations(const op::ov::TensorIterator& iterator, std::vector<Tensor> operands)
      : iterator_(iterator),
        operands_(std::move(operands)),
        kept_(iterator.outputs.size()),
        count_(count(iterator, operands_)) {}

  static std::int64_t count(const op::ov::TensorIterator& iterator, const std::vector<Tensor>& operands) {
    if (operands.size() != iterator.inputs.size()) fail("its inputs do not fit its operands");
    if (std::none_of(iterator.inputs.begin(), iterator.inputs.end(),
                     [](const auto& input) { return input.slicing.has_value(); }))
      fail("it has no slices to iterate over");
    Dim slices;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const auto& slicing = iterator.inputs[i].slicing;
      if (!slicing) continue;
      const Tensor& whole = operands[i];
      const Dim parts =
          iteration_count(*slicing, whole.extents()[normalize_axis(slicing->axis, whole.rank())]);
      if (parts.is_unknown()) fail("its slices lie outside ", whole.describe());
      slices = unify(slices, parts, "the numbers of slices");
    }
    return slices.constant().value_or(0);
  }

  bool goes_on() const { return done_ < count_; }

  std::vector<Tensor> arguments() const {
    std::vector<Tensor> values = operands_;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (const auto& slicing = iterator_.inputs[i].slicing)
        values[i] = iteration_slice(values[i], *slicing, done_);
    }
    return values;
  }

  void take(const std::vector<Tensor>& outputs) {
    const auto output = [&](std::size_t index) {
      require_body_output(index, outputs.size());
      return outputs[index];
    };
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      if (const auto& back_edge = iterator_.inputs[i].back_edge) operands_[i] = output(*back_edge);
    }
    for (std::size_t i = 0; i < kept_.size(); ++i) {
      if (!iterator_.outputs[i].slicing) kept_[i].clear();
      kept_[i].push_back(output(iterator_.outputs[i].index));
    }
    ++done_;
  }

  std::vector<Tensor> results() const {
    std::vector<Tensor> values(kept_.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto& slicing = iterator_.outputs[i].slicing;
      values[i] = slicing ? joined_iterations(kept_[i], *slicing) : kept_[i].back();
    }
    return values;
  }

 private:
  const op::ov::TensorIterator& iterator_;
  std::vector<Tensor> operands_;
  /// For each output, what it needs of the iterations so far.
  std::vector<std::vector<Tensor>> kept_;
  std::int64_t count_;
  std::int64_t done_ = 0;
};

}  // namespace graft::detail::eval
