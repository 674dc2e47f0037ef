#pragma once

// Rules that spell node types in terms of the few that have kernels.

#include <graft/eval/detail/copy.hpp>
#include <graft/ops.hpp>
#include <graft/rewrite.hpp>
#include <graft/runtime/detail/routines/filters.hpp>

namespace graft::detail::fast {

using pattern::call;
using pattern::rest;

inline constexpr auto gives_ranked_f32 = pattern::has_type(ElementType::f32) && pattern::has_static_rank;

/// Profiles name a new node after the one that it stands for.
inline Node labeled(Node node, Node original) {
  node.set_label(original.label().empty() ? original.name() : original.label());
  return node;
}

inline Node reshaped(Builder& builder, Node value, const Extents& sizes) {
  if (const auto constant = value.as<Constant>(); constant && sizes.size() == 1 && sizes[0] == -1)
    return builder.constant(constant->reshaped({static_cast<Index>(constant->size())}),
                            value.type().quantization());
  if (const auto constant = value.as<Constant>(); constant && std::count(sizes.begin(), sizes.end(), -1) == 0)
    return builder.constant(constant->reshaped(sizes));
  return builder.call<op::Reshape>(value, Tensor::list(sizes));
}

inline Node in_type(Builder& builder, Node value, ElementType type) {
  if (value.element_type() == type) return value;
  if (const auto constant = value.as<Constant>()) return builder.constant(cast(constant->aligned(), type));
  return builder.call(op::Cast{.to = type}, value);
}

/// Replaces each member of the root that is in use by `new_member(TupleGetItem)`.
template <class NewMember>
bool replace_members(Rewriter& rewriter, const NewMember& new_member) {
  const Node root = rewriter.root();
  for (const Use& use : root.users()) {
    const auto item = use.user.as<op::TupleGetItem>();
    if (!item || item.graph() != root.graph())
      return rewriter.decline("the tuple is used whole, or in a body");
    rewriter.replace(item, new_member(item));
  }
  return true;
}

inline Node with_last_axes_swapped(Builder& builder, Node value, bool swaps = true) {
  Extents order = first_axes(value.shape().rank());
  if (!swaps || order.size() < 2) return value;
  std::swap(order.back(), order.end()[-2]);
  return builder.call(op::Transpose{order}, value);
}

inline bool has_ranked_operands(Node call) {
  const Operands inputs = call.inputs();
  return std::all_of(inputs.begin(), inputs.end(), [](Node input) {
    return !input || (input.shape().has_rank() && !input.type().is_quantized());
  });
}

inline constexpr auto is_plain_f32 =
    gives_ranked_f32 && pattern::predicate("operands of known rank", has_ranked_operands);

struct ExpandProducts {
  static constexpr auto pattern =
      call<op::Gemm, op::TransposedMatMul, op::FullyConnected>(rest<>).where(is_plain_f32);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    const Node root = rewriter.root();
    Node a = root.input(0), addend = root.input(2);
    op::Gemm form{.trans_b = true};
    if (const auto gemm = root.as<op::Gemm>()) form = *gemm;
    if (const auto product = root.as<op::TransposedMatMul>())
      form = {1, 1, product->transpose_a, product->transpose_b};
    if (const auto dense = root.as<op::FullyConnected>()) {
      const Index depth = root.input(1).shape()[1].constant().value_or(0);
      if (depth == 0) return rewriter.decline("the depth is not known");
      if (!dense->keep_num_dims) a = reshaped(rewriter, a, {-1, depth});
      if (addend) addend = reshaped(rewriter, addend, {-1});
    }
    Node result =
        labeled(rewriter.call<op::MatMul>(with_last_axes_swapped(rewriter, a, form.trans_a),
                                          with_last_axes_swapped(rewriter, root.input(1), form.trans_b)),
                root);
    if (form.alpha != 1) result = rewriter.call<op::Mul>(result, form.alpha);
    if (!addend || form.beta == 0) return rewriter.replace(result);
    return rewriter.replace(rewriter.call<op::Add>(
        result, form.beta == 1 ? addend : Node(rewriter.call<op::Mul>(addend, form.beta))));
  }
};

/// A scale and a shift for each channel, after normalising if the statistics are not given.
struct ExpandChannelNormalizations {
  static constexpr auto pattern =
      call<op::BatchNormalization, op::InstanceNormalization>(rest<>).where(is_plain_f32);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    const Node root = rewriter.root();
    const Operands numbers = root.inputs().after(1);
    if (root.shape().rank() < 2 ||
        !std::all_of(numbers.begin(), numbers.end(), [](Node x) { return x.is<Constant>(); }))
      return rewriter.decline("the parameters are not constant");
    const auto values = [&](std::size_t index) { return numbers[index].as<Constant>()->to_vector<float>(); };
    std::vector<float> scale = values(0), shift = values(1);
    Node x = root.input(0);
    if (const auto batch = root.as<op::BatchNormalization>()) {
      const std::vector<float> mean = values(2), variance = values(3);
      for (std::size_t i = 0; i < scale.size(); ++i) {
        scale[i] /= std::sqrt(variance.at(i) + batch->epsilon);
        shift.at(i) -= mean.at(i) * scale[i];
      }
    } else {
      if (root.shape().rank() < 3) return rewriter.decline("there is no spatial axis");
      x = labeled(
          rewriter.call(op::LayerNormalization{2, root.as<op::InstanceNormalization>()->epsilon}, x, 1),
          root);
    }
    Extents sizes(root.shape().rank() - 1, 1);
    sizes[0] = std::ssize(scale);
    return rewriter.replace(rewriter.call<op::Add>(rewriter.call<op::Mul>(x, Tensor::of(sizes, scale)),
                                                   Tensor::of(sizes, shift)));
  }
};

struct ExpandGlobalPools {
  static constexpr auto pattern = call<op::GlobalAveragePool, op::GlobalMaxPool>(rest<>).where(is_plain_f32);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    const Extents axes = first_axes(rewriter.root().shape().rank());
    if (axes.size() < 3) return rewriter.decline("there is no spatial axis");
    const Node x = rewriter.root().input(0);
    const Tensor spatial = Tensor::list(Extents(axes.begin() + 2, axes.end()));
    if (rewriter.root().is<op::GlobalMaxPool>())
      return rewriter.replace(rewriter.call<op::ReduceMax>(x, spatial));
    return rewriter.replace(rewriter.call<op::ReduceMean>(x, spatial));
  }
};

struct MoveSoftmaxToLastAxis {
  static constexpr auto pattern = call<op::Softmax, op::LogSoftmax>(rest<>).where(is_plain_f32);

  static bool rewrite(const auto& /*match*/, Rewriter& rewriter) {
    const Node root = rewriter.root();
    Extents order = first_axes(root.shape().rank());
    if (order.empty()) return false;
    const bool is_log = root.is<op::LogSoftmax>();
    const std::size_t axis =
        normalize_axis(is_log ? root.as<op::LogSoftmax>()->axis : root.as<op::Softmax>()->axis, order.size());
    if (axis + 1 == order.size()) return rewriter.decline("it is there already");
    std::swap(order[axis], order.back());
    const Node rows = rewriter.call(op::Transpose{order}, root.input(0));
    const Node along_rows =
        is_log ? Node(rewriter.call<op::LogSoftmax>(rows)) : rewriter.call<op::Softmax>(rows);
    return rewriter.replace(rewriter.call(op::Transpose{order}, labeled(along_rows, root)));
  }
};

/// The inputs of all steps meet their weights in one product.
struct SplitRecurrence {
  static constexpr auto pattern =
      call<op::LSTM, op::GRU>(rest<>).where(pattern::predicate("ranked operands", has_ranked_operands));

  const Machine* machine = nullptr;

  bool rewrite(const auto& /*match*/, Rewriter& rewriter) const {
    const Node root = rewriter.root();
    if (const auto lstm = root.as<op::LSTM>()) return !lstm->input_forget && split(*lstm, true, rewriter);
    const auto gru = root.as<op::GRU>();
    return gru->linear_before_reset && split(*gru, false, rewriter);
  }

 private:
  static bool has_usual_activations(const RecurrentLayer& layer, bool is_lstm) {
    for (std::size_t i = 0; i < layer.activations.size(); ++i) {
      if (layer.activations[i] != (i % (is_lstm ? 3 : 2) == 0 ? "Sigmoid" : "Tanh")) return false;
    }
    return true;
  }

  bool split(const RecurrentLayer& layer, bool is_lstm, Rewriter& rewriter) const {
    const Node root = rewriter.root();
    const auto w = root.input(1).as<Constant>(), r = root.input(2).as<Constant>(),
               biases = root.input(3).as<Constant>();
    if (!w || !r || (root.input(3) && !biases) || w->element_type() != ElementType::f32 || w->size() == 0 ||
        root.input(7) || layer.clip || layer.layout || !has_usual_activations(layer, is_lstm))
      return rewriter.decline("it is no usual f32 layer with constant weights");
    const Index directions = r->extents()[0], gates = r->extents()[1], size = r->extents()[2];
    Filters recurrent = FilterPacker(*machine).pack(
        {r->bytes().data(), {directions, gates, size, 1, size, 1, 0}}, Method::product);
    std::vector<float> input_bias;
    for (Index i = 0; i < directions * 2 * gates; ++i)
      (i / gates % 2 == 0 ? input_bias : recurrent.bias)
          .push_back(biases ? biases->at<float>(static_cast<std::size_t>(i)) : 0);
    const Node weights =
        with_last_axes_swapped(rewriter, reshaped(rewriter, w, {directions * gates, w->extents()[2]}));
    const Node product = labeled(rewriter.call<op::MatMul>(root.input(0), weights), root);
    const RecurrentSteps steps{
        {summary_of(root)}, is_lstm, layer.direction == op::RecurrentDirection::reverse,
        directions,         size,    std::make_shared<const Filters>(std::move(recurrent))};
    const Node lengths = root.input(4) ? in_type(rewriter, root.input(4), ElementType::i64) : Node();
    return rewriter.replace(rewriter.call(steps, rewriter.call<op::Add>(product, Tensor::list(input_bias)),
                                          root.input(5), root.input(6), lengths));
  }
};

using Expansions = GraphRewrite<ExpandProducts, ExpandChannelNormalizations, ExpandGlobalPools,
                                MoveSoftmaxToLastAxis, SplitRecurrence>;

}  // namespace graft::detail::fast
