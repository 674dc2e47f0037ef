#pragma once

// LiteRT lets a reshape share its input's memory, and lets arithmetic write over an input that nothing else
// reads. It counts the readers of that input and of the first tensor in that memory, but not those of the
// tensors between, so it can overwrite a value that is still needed.

#include <graft/formats/tflite/detail/source.hpp>
#include <unordered_map>

namespace graft::tflite::detail {

/// An operator, as far as the planning of memory looks at it.
struct PlannedStep {
  std::string name;
  std::vector<Bits> inputs;
  Bits output = no_tensor;
};

class OverwriteFinder {
 public:
  /// The steps are in their order of running.
  OverwriteFinder(std::span<const PlannedStep> steps, std::span<const Bits> outputs) : steps_(steps) {
    for (const Bits output : outputs) {
      ++tensors_[output].readers;
      tensors_[output].is_output = true;
    }
    for (const PlannedStep& step : steps) {
      for (const Bits input : step.inputs) ++tensors_[input].readers;
    }
    for (std::size_t number = 0; number < steps.size(); ++number) note(number);
  }

  /// Whether the step may write over that input while a later step still needs what it holds.
  bool endangers(std::size_t number, std::size_t place) const {
    const PlannedStep& step = steps_[number];
    if (!may_overwrite(step, place)) return false;
    const Facts& input = tensors_.at(step.inputs[place]);
    if (!input.is_shared_above) return false;
    const Facts& top = tensors_.at(input.top);
    return top.last_read > number && (top.readers == 1 || top.may_lie_in_input);
  }

 private:
  struct Facts {
    std::size_t readers = 0;
    bool is_output = false;
    /// The tensor that it is a view of, through any number of reshapes, or itself. None unless it is
    /// computed.
    Bits top = no_tensor;
    /// Whether one on the way there has other readers.
    bool is_shared_above = false;
    /// Of a top: whether it is computed in place, and the last step that reads it or a view of it.
    bool may_lie_in_input = false;
    std::size_t last_read = 0;
  };

  bool may_overwrite(const PlannedStep& step, std::size_t place) const {
    const std::size_t candidates = is_among(step.name, {"ADD", "SUB", "MUL", "DIV"})          ? 2
                                   : is_among(step.name, {"SOFTMAX", "DYNAMIC_UPDATE_SLICE"}) ? 1
                                                                                              : 0;
    if (place >= std::min(candidates, step.inputs.size()) || step.output == no_tensor) return false;
    const Facts& input = tensors_.at(step.inputs[place]);
    return input.top != no_tensor && input.readers == 1 && !tensors_.at(step.output).is_output;
  }

  void note(std::size_t number) {
    const PlannedStep& step = steps_[number];
    for (const Bits input : step.inputs) {
      if (const Bits top = tensors_[input].top; top != no_tensor) tensors_[top].last_read = number;
    }
    if (step.output == no_tensor) return;
    Facts& result = tensors_[step.output];
    result.top = step.output;
    result.may_lie_in_input = may_overwrite(step, 0) || may_overwrite(step, 1);
    if (step.inputs.empty() || result.is_output ||
        !is_among(step.name, {"RESHAPE", "SQUEEZE", "EXPAND_DIMS", "BITCAST"}))
      return;
    const Facts& input = tensors_[step.inputs[0]];
    if (input.top == no_tensor) return;
    result.top = input.top;
    result.is_shared_above = input.is_shared_above || input.readers > 1;
  }

  std::span<const PlannedStep> steps_;
  std::unordered_map<Bits, Facts> tensors_;
};

}  // namespace graft::tflite::detail
