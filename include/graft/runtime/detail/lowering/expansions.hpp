#pragma once

// What all of the lowering is written with, and the first step for recurrent layers.

#include <graft/legalize/detail/building.hpp>
#include <graft/ops/detail/clipped_lstm.hpp>
#include <graft/runtime/detail/routines/filters.hpp>

namespace graft::detail::fast {

using namespace legal::detail;
using pattern::call;
using pattern::rest;

inline constexpr auto is_plain_f32 =
    pattern::has_type(ElementType::f32) && pattern::has_static_rank && on_known_ranks;

inline Index expected_rows(Node call, const WeightLayout& layout) {
  return std::max<Index>((call.shape().element_count() / layout.all_filters()).constant().value_or(128), 1);
}

/// In the user data of weights that have been packed.
template <class Packed>
struct PackedAs {
  WeightLayout layout;
  Method method;
  Packed packed;
};

/// `pack()`, unless another layer has packed these weights alike, as in the two branches of a merged decoder.
template <class Pack, class Packed = std::invoke_result_t<Pack>>
Packed packed_once(Node weights, const WeightLayout& layout, Method method, const Pack& pack) {
  const auto* earlier = weights.user_data<PackedAs<Packed>>();
  if (earlier != nullptr && earlier->layout == layout && earlier->method == method) return earlier->packed;
  Packed packed = pack();
  weights.set_user_data(PackedAs<Packed>{layout, method, packed});
  return packed;
}

/// In the user data of weights that the accelerator has been offered.
struct Offered {
  Linear layer;
  std::vector<std::int32_t> reading;
  std::shared_ptr<const void> loaded;
};

/// `load()`, unless the accelerator has answered for just such a layer on these weights. `reading` is
/// whatever else decides their values.
std::shared_ptr<const void> loaded_once(Node weights, const Linear& layer, std::vector<std::int32_t> reading,
                                        const auto& load) {
  const auto* earlier = weights.user_data<Offered>();
  if (earlier == nullptr || earlier->reading != reading || earlier->layer.layout != layer.layout ||
      earlier->layer.window != layer.window || earlier->layer.stages != layer.stages)
    weights.set_user_data(Offered{layer, std::move(reading), load()});
  return weights.user_data<Offered>()->loaded;
}

/// The inputs of all steps meet their weights in one product.
struct SplitRecurrence {
  static constexpr auto pattern = call<op::LSTM, ops::ClippedLSTM, op::GRU>(rest<>).where(on_known_ranks);

  const Machine* machine = nullptr;

  bool rewrite(const auto& /*match*/, Rewriter& rewriter) const {
    const Node root = rewriter.root();
    if (const auto lstm = root.as<op::LSTM>()) return !lstm->input_forget && split(*lstm, true, rewriter);
    if (const auto lstm = root.as<ops::ClippedLSTM>()) return split(*lstm, true, rewriter, lstm->cell_clip);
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

  bool split(const RecurrentLayer& layer, bool is_lstm, Rewriter& rewriter, float cell_clip = 0) const {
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
    const Node turned =
        machine->accelerator ? rewriter.constant(transposed(r->aligned(), {0, 2, 1})) : Node();
    const Node bias = machine->accelerator ? rewriter.constant(Tensor::list(recurrent.bias)) : Node();
    const RecurrentSteps steps{
        {summary_of(root)}, is_lstm, layer.direction == op::RecurrentDirection::reverse,
        directions,         size,    std::make_shared<const Filters>(std::move(recurrent)),
        cell_clip};
    const Node lengths = root.input(4) ? in_type(rewriter, root.input(4), ElementType::i64) : Node();
    return rewriter.replace(rewriter.call(steps, rewriter.call<op::Add>(product, Tensor::list(input_bias)),
                                          root.input(5), root.input(6), lengths, turned, bias));
  }
};

}  // namespace graft::detail::fast
