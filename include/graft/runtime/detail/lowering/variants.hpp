#pragma once

// Node types without a kernel, chiefly those of other formats, in terms of ONNX's usual ones. Each function
// gives an empty node for a call that it cannot spell.

#include <graft/eval/ov/recurrent.hpp>
#include <graft/runtime/detail/lowering/transposes.hpp>

namespace graft::detail::fast {

inline Node respelled(Rewriter& rewriter, Call<op::ov::MVN> call) {
  const std::size_t rank = call.shape().rank();
  const auto axes = known_integers(call.input(1));
  if (!axes || axes->empty() || !call->normalize_variance ||
      call->eps_mode != op::ov::MVNEpsMode::inside_sqrt)
    return {};
  const std::vector<char> reduced = reduced_axes(*axes, rank);
  if (!std::is_sorted(reduced.begin(), reduced.end())) return {};
  return rewriter.call(op::LayerNormalization{std::count(reduced.begin(), reduced.end(), 0), call->eps},
                       call.input(0), 1);
}

inline Node respelled(Rewriter& rewriter, Call<op::GroupNormalization> call) {
  const Node x = call.input(0);
  if (x.shape().rank() < 2) return {};
  const Node groups = rewriter.call<op::Reshape>(x, Tensor::list(Extents{0, call->num_groups, -1}));
  const Node normal = labeled(rewriter.call(op::LayerNormalization{2, call->epsilon}, groups, 1), call);
  Extents sizes(x.shape().rank() - 1, 1);
  sizes[0] = x.shape()[1].constant().value_or(-1);
  const Node scaled = rewriter.call<op::Mul>(rewriter.call<op::Reshape>(normal, rewriter.call<op::Shape>(x)),
                                             reshaped(rewriter, call.input(1), sizes));
  return rewriter.call<op::Add>(scaled, reshaped(rewriter, call.input(2), sizes));
}

inline Node respelled(Rewriter& rewriter, Call<op::ov::ShuffleChannels> call) {
  const auto channels = call.shape()[call->axis].constant();
  if (!channels || *channels > Index{1} << 20) return {};
  return rewriter.call(op::Gather{call->axis}, call.input(0),
                       shuffled_channels(call->group, *channels / call->group));
}

inline Node respelled(Rewriter& rewriter, Call<op::ov::ScaledDotProductAttention> call) {
  const Node query = rewriter.call<op::Mul>(call.input(0), reshaped(rewriter, call.input(4), {1}));
  Node mask = call->causal || call.input(3).shape().has_rank(0) ? Node() : call.input(3);
  // OpenVINO spreads a mask of one column over the keys, where an Attention hides all keys but the first.
  if (mask && equal(mask.shape()[-1], 1) != Truth::no &&
      equal(mask.shape()[-1], call.input(1).shape()[-2]) != Truth::yes)
    mask = rewriter.call<op::Expand>(mask, rewriter.call(op::Shape{-2, -1}, call.input(1)));
  const op::Attention attention{.is_causal = call->causal, .scale = 1.0F};
  return rewriter.element(labeled(rewriter.call(attention, query, call.input(1), call.input(2), mask), call),
                          0);
}

/// TFLite finds the nearest pixel in f32, which is sure to be exact only for powers of two.
inline Node respelled(Rewriter& rewriter, Call<op::tflite::Resize> call) {
  using enum op::CoordinateMode;
  op::Resize resize;
  resize.axes = {1, 2};
  resize.mode = call->nearest ? op::ResizeMode::nearest : op::ResizeMode::linear;
  resize.nearest_mode = op::NearestMode::floor;
  resize.coordinate_transformation_mode = call->align_corners                          ? align_corners
                                          : call->half_pixel_centers && !call->nearest ? half_pixel
                                                                                       : asymmetric;
  if (call->align_corners && (call->nearest || call->half_pixel_centers)) return {};
  for (const std::int64_t axis : call->nearest ? resize.axes : Extents()) {
    const Index from = call.input(0).shape()[axis].constant().value_or(0),
                to = call.shape()[axis].constant().value_or(0);
    if (from == 0 || to % from != 0 || !std::has_single_bit(static_cast<std::uint64_t>(to / from))) return {};
  }
  return rewriter.call(resize, call.input(0), Node(), Node(), call.input(1));
}

/// A value with the axes `has`, given those of `wanted`. Any that it lacks have a size of 1, or if they would
/// come first are left off.
inline Node with_labels(Rewriter& rewriter, Node value, const std::string& has, const std::string& wanted) {
  Extents order, missing;
  for (const char label : wanted.substr(std::min(wanted.find_first_of(has), wanted.size()))) {
    const std::size_t axis = has.find(label);
    if (axis == std::string::npos) {
      missing.push_back(std::ssize(order) + std::ssize(missing));
    } else {
      order.push_back(static_cast<Index>(axis));
    }
  }
  value = in_axis_order(rewriter, value, order);
  return missing.empty() ? value : rewriter.call<op::Unsqueeze>(value, Tensor::list(missing));
}

/// Two operands and one summed label. The last label that each has for itself gives the rows or the columns
/// of a MatMul, and all others are its batch.
inline Node respelled(Rewriter& rewriter, Call<op::Einsum> call) {
  const auto labels = call.inputs().size() == 2 ? parse_einsum(call->equation, call.inputs()) : std::nullopt;
  if (!labels) return {};
  const std::string &a = labels->inputs[0], &b = labels->inputs[1];
  std::string batch = labels->output, summed;
  for (const char label : a + b) {
    if (a.find(label) != a.rfind(label) || b.find(label) != b.rfind(label)) return {};
    if (batch.find(label) == std::string::npos) summed += label;
  }
  const std::size_t row = batch.find_last_not_of(b), column = batch.find_last_not_of(a);
  if (summed.size() != 2 || summed[0] != summed[1] || row == std::string::npos || column == std::string::npos)
    return {};
  const char m = batch[row], n = batch[column], k = summed[0];
  if (equal(call.input(0).shape().dims()[a.find(k)], call.input(1).shape().dims()[b.find(k)]) != Truth::yes)
    return {};
  std::erase_if(batch, [&](char label) { return label == m || label == n; });
  const Node product = rewriter.call<op::MatMul>(with_labels(rewriter, call.input(0), a, batch + m + k),
                                                 with_labels(rewriter, call.input(1), b, batch + k + n));
  return with_labels(rewriter, labeled(product, call), batch + m + n, labels->output);
}

struct RespellVariants {
  static constexpr auto pattern =
      call<op::ov::MVN, op::GroupNormalization, op::ov::ShuffleChannels, op::ov::ScaledDotProductAttention,
           op::tflite::Resize, op::Einsum>(rest<>)
          .where(is_plain_f32);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    const Node root = rewriter.root();
    Node result;
    for_each_type<TypeList<op::ov::MVN, op::GroupNormalization, op::ov::ShuffleChannels,
                           op::ov::ScaledDotProductAttention, op::tflite::Resize, op::Einsum>>([&]<class Op> {
      if (root.is<Op>()) result = respelled(rewriter, root.as<Op>());
    });
    return result ? rewriter.replace(result) : rewriter.decline("there is no kernel for this form");
  }
};

/// OpenVINO has the batch first, one bias, and an LSTM's gates in another order.
struct RespellSequences {
  static constexpr auto pattern = call<op::ov::LSTMSequence, op::ov::GRUSequence>(rest<>).where(
      pattern::predicate("ranked operands", has_ranked_operands));

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    const Node root = rewriter.root();
    if (const auto lstm = root.as<op::ov::LSTMSequence>())
      return respell(view_of_cell(lstm->cell), lstm->direction, rewriter);
    const auto gru = root.as<op::ov::GRUSequence>();
    return gru->cell.linear_before_reset && respell(view_of_cell(gru->cell), gru->direction, rewriter);
  }

 private:
  static bool respell(const CellView& cell, op::RecurrentDirection direction, Rewriter& rewriter) {
    const Node root = rewriter.root();
    const Operands x = root.inputs(), weights = x.after(2 + cell.states());
    const auto is_usable = [](Node node) {
      return node.is<Constant>() && node.element_type() == ElementType::f32 &&
             node.as<Constant>()->size() > 0;
    };
    if (!std::all_of(weights.begin(), weights.end(), is_usable) || cell.settings.clip > 0 ||
        cell.settings.activations != default_activations(cell.kind))
      return rewriter.decline("it is no usual f32 layer with constant weights");
    const bool is_lstm = cell.kind == CellKind::lstm;
    const auto in_gate_order = [&](const Tensor& all, Index parts) {
      const Index blocks = all.extents()[0] * parts;
      if (!is_lstm) return rewriter.constant(all);
      return rewriter.constant(take(all.reshaped({blocks, 4, std::ssize(all) / blocks / 4}), 1, {1, 3, 0, 2})
                                   .reshaped(all.extents()));
    };
    const auto turned = [&](Node value) { return in_axis_order(rewriter, value, {1, 0, 2}); };
    std::vector<Node> operands{
        turned(x[0]),
        in_gate_order(*weights[0].as<Constant>(), 1),
        in_gate_order(*weights[1].as<Constant>(), 1),
        in_gate_order(cast(separate_biases(cell, weights[2].as<Constant>()->aligned()), ElementType::f32), 2),
        x[1 + cell.states()],
        turned(x[1])};
    if (is_lstm) operands.push_back(turned(x[2]));
    const RecurrentLayer layer{.direction = direction};
    const Node results = labeled(is_lstm ? Node(rewriter.call(op::LSTM{layer}, operands))
                                         : rewriter.call(op::GRU{layer, true}, operands),
                                 root);
    return replace_members(rewriter, [&](Call<op::TupleGetItem> item) {
      return in_axis_order(rewriter, rewriter.call(*item, results),
                           item->index == 0 ? Extents{2, 1, 0, 3} : Extents{1, 0, 2});
    });
  }
};

}  // namespace graft::detail::fast
