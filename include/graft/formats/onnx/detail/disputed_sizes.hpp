#pragma once

// For a few calls, ONNX's shape inference gives another size than the runtimes compute, or refuses what they
// accept. A file loads as long as inference knows too little to try, so folding or fixing an input's shape
// would break it. Such calls are respelled before a changed model is written.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <graft/formats/onnx/detail/changes.hpp>
#include <graft/formats/onnx/detail/dialect.hpp>
#include <graft/ir/clone.hpp>
#include <graft/ops/conversion.hpp>
#include <graft/ops/convolution.hpp>
#include <graft/ops/generation.hpp>
#include <graft/ops/movement.hpp>
#include <graft/ops/pooling.hpp>
#include <graft/ops/resize.hpp>
#include <graft/ops/shape.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace graft::onnx::detail {

/// Inference multiplies in double, and runtimes in float.
inline bool has_disputed_scale(Node resize, Node scales, const Extents& axes) {
  const auto constant = scales.as<Constant>();
  if (!constant || !resize.shape().has_rank()) return false;
  for (std::size_t i = 0; i < constant->size(); ++i) {
    const std::int64_t axis = i < axes.size() ? axes[i] : static_cast<std::int64_t>(i);
    const auto before = resize.input(0).shape()[axis].constant();
    const auto after = resize.shape()[axis].constant();
    if (before && after &&
        std::floor(static_cast<double>(*before) * constant->at(i)) != static_cast<double>(*after))
      return true;
  }
  return false;
}

/// Inference subtracts in float, and runtimes may in double.
inline bool has_disputed_length(Node range) {
  if (range.element_type() != ElementType::f32) return false;
  const auto number = [&](std::size_t i) { return range.input(i).as<Constant>()->at(0); };
  const double distance = number(1) - number(0);
  return std::ceil(distance / number(2)) != std::ceil(static_cast<float>(distance) / number(2));
}

/// Runtimes take the largest integer for "to the end" even when a Slice goes backwards. These ends say the
/// same with the lowest. No tensor if there is no such end.
inline Tensor plain_ends(Node slice) {
  auto ends = known_integers(slice.input(2));
  const auto steps = known_integers(slice.input(4));
  const bool is_narrow = slice.input(2).element_type() == ElementType::i32;
  bool differ = false;
  for (std::size_t i = 0; ends && steps && i < std::min(ends->size(), steps->size()); ++i) {
    std::int64_t& end = (*ends)[i];
    if ((*steps)[i] >= 0 || (end != INT32_MAX && end != INT64_MAX)) continue;
    end = is_narrow ? INT32_MIN : INT64_MIN;
    differ = true;
  }
  if (!differ) return {};
  return is_narrow ? Tensor::list(std::vector<std::int32_t>(ends->begin(), ends->end()))
                   : Tensor::list(*ends);
}

inline bool is_constant_range(Node call) {
  const Operands x = call.inputs();
  return call.is<op::Range>() && std::all_of(x.begin(), x.end(), [](Node operand) {
           return operand.is<Constant>() && operand.as<Constant>()->size() == 1;
         });
}

/// The constant operand from which inference would draw a wrong conclusion.
inline std::optional<std::size_t> misread_operand(Node call) {
  const auto operand_if = [&](std::size_t index, bool is_misread) {
    return is_misread && call.input(index).is<Constant>() ? std::optional(index) : std::nullopt;
  };
  if (const auto resize = call.as<op::Resize>())
    return operand_if(2, has_disputed_scale(call, call.input(2), resize->axes));
  if (call.is<op::Upsample>() || call.is<op::Resize10>())
    return operand_if(1, has_disputed_scale(call, call.input(1), {}));
  return is_constant_range(call) ? operand_if(1, has_disputed_length(call)) : std::nullopt;
}

/// Constants that runtimes take alike, for those that inference refuses or reads otherwise. No tensor omits
/// one.
inline std::vector<std::pair<std::size_t, Tensor>> plainer_operands(Node call) {
  std::vector<std::pair<std::size_t, Tensor>> operands;
  for (std::size_t i = 0; is_constant_range(call) && i < call.inputs().size(); ++i) {
    const Tensor& number = *call.input(i).as<Constant>();
    if (number.rank() != 0) operands.emplace_back(i, number.reshaped({}));
  }
  if (const Tensor ends = call.is<op::Slice>() ? plain_ends(call) : Tensor()) operands.emplace_back(2, ends);
  const auto list = call.input(1).as<Constant>();
  if (list && call.is<op::Squeeze>() && list->size() == 0) operands.emplace_back(1, Tensor());
  if (list && call.is<op::Pad>() && list->rank() > 1)
    operands.emplace_back(1, list->reshaped({static_cast<std::int64_t>(list->size())}));
  return operands;
}

/// Before opset 22, inference counts a last window that starts past the input.
template <class Pool>
Extents overcounted_axes(Call<Pool> pool) {
  Extents axes;
  if (!pool || !pool->ceil_mode || !pool.shape().has_rank()) return axes;
  const Window window = Window::of(*pool);
  for (std::size_t i = 0; i < pool->kernel_shape.size(); ++i) {
    const auto axis = static_cast<std::int64_t>(i) + 2;
    const auto input = pool.input(0).shape()[axis].constant();
    const auto size = pool.shape()[axis].constant();
    if (!input || !size) continue;
    // What is left of the padded axis after the last window. SAME pads only as far as that one reaches.
    const Dim left = Dim(*input) + window.pad_before(i) + window.pad_after(i) -
                     window.reach(i, pool->kernel_shape[i]) - Dim(*size - 1) * window.stride(i);
    if (at_most(1, left) == Truth::yes) axes.push_back(axis);
  }
  return axes;
}

/// Inference adds `output_padding` to the size that SAME asks for.
inline Extents overpadded_axes(Call<op::ConvTranspose> layer) {
  Extents axes;
  if (!layer || !Window::of(*layer).pads_to_same() || !layer->output_shape.empty()) return axes;
  for (std::size_t i = 0; i < layer->output_padding.size(); ++i) {
    const auto axis = static_cast<std::int64_t>(i) + 2;
    if (layer->output_padding[i] != 0 && layer.shape()[axis].is_constant()) axes.push_back(axis);
  }
  return axes;
}

class Disputes {
 public:
  Disputes(const Model& model, const OperatorTable& table) : dialect_(model, table), table_(table) {}

  bool concern(Node call) const {
    return hidden_operand(call) || !plainer_operands(call).empty() || !oversized_axes(call).empty();
  }

  void settle(Node call) const {
    Builder builder(call.graph());
    const auto manager = FuncGraphManager::manage(call.graph());
    for (const auto& [index, tensor] : plainer_operands(call))
      manager.set_edge(call, index, tensor ? Node(builder.constant(tensor)) : Node());
    const Extents axes = oversized_axes(call);
    if (!axes.empty() && !round_down(call.as<op::MaxPool>()) && !round_down(call.as<op::AveragePool>()) &&
        !round_down(call.as<op::LpPool>()))
      cut_to_size(call, axes);
    // Inference does not see a constant through an Identity. Types stay as they are, since the value does.
    if (const auto index = hidden_operand(call)) {
      Journal unchecked;
      unchecked.set_edge(Access::live(call), *index,
                         Access::raw(builder.call<op::Identity>(call.input(*index))));
    }
  }

 private:
  static constexpr int first_opset_to_count_windows = 22;

  /// None where the opset has it as an attribute.
  std::optional<std::size_t> hidden_operand(Node call) const {
    const auto index = misread_operand(call);
    const Operator* op = index ? table_.find(call) : nullptr;
    return op != nullptr && op->has_input_for(*index, dialect_.opset_of(*op)) ? index : std::nullopt;
  }

  /// Those that inference takes to be longer than they are.
  Extents oversized_axes(Node call) const {
    if (const auto layer = call.as<op::ConvTranspose>()) return overpadded_axes(layer);
    const Extents axes = call.is<op::MaxPool>()  ? overcounted_axes(call.as<op::MaxPool>())
                         : call.is<op::LpPool>() ? overcounted_axes(call.as<op::LpPool>())
                                                 : overcounted_axes(call.as<op::AveragePool>());
    const Operator* op = axes.empty() ? nullptr : table_.find(call);
    return op != nullptr && dialect_.opset_of(*op) < first_opset_to_count_windows ? axes : Extents();
  }

  /// Clears `ceil_mode` if it adds no window on any axis. That is done in place, to keep all else of the
  /// node.
  template <class Pool>
  static bool round_down(Call<Pool> pool) {
    if (!pool) return false;
    const Window window = Window::of(*pool);
    for (std::size_t i = 0; i < pool->kernel_shape.size(); ++i) {
      const auto axis = static_cast<std::int64_t>(i) + 2;
      const Dim padded = pool.input(0).shape()[axis] + window.pad_before(i) + window.pad_after(i);
      const Dim covered =
          (pool.shape()[axis] - 1) * window.stride(i) + window.reach(i, pool->kernel_shape[i]);
      if (!window.pads_to_same() && at_most(covered, padded) != Truth::yes) return false;
    }
    static_cast<Pool*>(Access::live(pool).payload)->ceil_mode = false;
    return true;
  }

  /// Adds a Slice that takes nothing away, and tells inference the true sizes.
  static void cut_to_size(Node call, const Extents& axes) {
    Extents sizes;
    sizes.reserve(axes.size());
    for (const std::int64_t axis : axes) sizes.push_back(*call.shape()[axis].constant());
    Builder builder(call.graph());
    const Node cut = builder.call<op::Slice>(call, Tensor::list(Extents(axes.size())), Tensor::list(sizes),
                                             Tensor::list(axes));
    cut.set_name(call.name());
    call.set_name({});
    call.set_user_data(HasDisputedSizes());
    FuncGraphManager::manage(call.graph()).replace(call, cut);
  }

  Dialect dialect_;
  const OperatorTable& table_;
};

/// The model as it is written: itself, or a copy without disputed sizes.
class Undisputed {
 public:
  Undisputed(const Model& model, const OperatorTable& table) : model_(model) {
    if (is_as_read(model)) return;
    const Disputes disputes(model, table);
    bool any = false;
    for_each_node(model.graph(), [&](Node node) { any = any || disputes.concern(node); });
    if (!any) return;
    for_each_node(copy_.emplace(clone(model)).graph(), [&](Node node) { disputes.settle(node); });
    mark_as_changed(*copy_);
  }

  const Model& operator*() const { return copy_ ? *copy_ : model_; }

 private:
  const Model& model_;
  std::optional<Model> copy_;
};

}  // namespace graft::onnx::detail
