#pragma once

// Storing weights smaller. Integers are symmetric and rounded to the nearest, with a scale for each filter or
// block.

#include <graft/ir/manager.hpp>
#include <graft/legalize/detail/levels.hpp>
#include <graft/passes/detail/compressed_weights.hpp>
#include <graft/toolkit/convert.hpp>
#include <graft/toolkit/detail/formats.hpp>

namespace graft::detail::toolkit {

class WeightShrinker {
 public:
  /// With `only_exactly`, weights that would change stay.
  WeightShrinker(WeightType type, std::string_view format, bool only_exactly)
      : type_(type), format_(format), only_exactly_(only_exactly) {}

  void shrink(Model& model, WeightSavings& savings) const {
    Transaction edits = FuncGraphManager::manage(model.graph()).transact();
    for_each_node(model.graph(), [&](Node node) {
      const auto weights = node.as<Constant>();
      if (!weights || weights.element_type() != ElementType::f32 || weights->size() < least_size ||
          node.use_count() == 0)
        return;
      const std::vector<Use> uses = node.users();
      const std::optional<Axes> axes = axes_for(uses.front());
      if (!axes || !std::ranges::all_of(uses, [](const Use& use) { return axes_for(use).has_value(); }))
        return;
      Builder builder(node.graph());
      const Node reals = type_ == WeightType::f16 ? in_halves(builder, weights->aligned())
                                                  : in_levels(builder, weights->aligned(), *axes);
      if (!reals) return;
      reals.input(0).set_name(node.name().empty() ? "" : cat(node.name(), "/stored"));
      savings.bytes_before += weights->bytes().size();
      for (const Node part : reals.inputs())
        savings.bytes_after += part ? part.as<Constant>()->bytes().size() : 0;
      edits.replace(node, reals);
    });
    edits.commit();
  }

 private:
  /// Smaller weights save next to nothing, and are often the most sensitive.
  static constexpr std::size_t least_size = 1024;
  static constexpr std::int64_t block_size = 32;

  /// That of the filters, and for a matrix the one that is summed over.
  struct Axes {
    std::size_t filters;
    std::optional<std::size_t> depth = {};
  };

  static std::optional<Axes> axes_for(const Use& use) {
    const auto [user, index] = use;
    const bool is_matrix = user.input(index).shape().has_rank(2);
    if (const auto gather = user.as<op::Gather>())
      return index == 0 && is_matrix && gather->axis == 0 ? std::optional(Axes{0, 1}) : std::nullopt;
    if (index != 1) return {};
    if (legal::detail::is_call_of<op::Conv, op::ChannelsLastConv, op::ChannelsLastConvTranspose>(user))
      return Axes{0};
    if (user.is<op::ConvTranspose>()) return Axes{1};
    if (user.is<op::ChannelsLastDepthwiseConv>()) return Axes{3};
    if (!is_matrix ||
        !legal::detail::is_call_of<op::MatMul, op::Gemm, op::TransposedMatMul, op::FullyConnected>(user))
      return {};
    const bool is_turned = user.is<op::FullyConnected>() ||
                           (user.is<op::Gemm>() && user.as<op::Gemm>()->trans_b) ||
                           (user.is<op::TransposedMatMul>() && user.as<op::TransposedMatMul>()->transpose_b);
    return is_turned ? Axes{0, 1} : Axes{1, 0};
  }

  bool is_tflite() const { return is_tflite_or_circle(format_); }

  Node in_halves(Builder& builder, const Tensor& weights) const {
    const Tensor halves = eval::cast(weights, ElementType::f16);
    if (!std::ranges::all_of(weights.span<float>(), [](float x) { return std::abs(x) <= 65504; }) ||
        (only_exactly_ && eval::cast(halves, ElementType::f32) != weights))
      return {};
    if (is_tflite()) return builder.call<op::Dequantize>(halves);
    const Node widened = builder.call(op::Cast{ElementType::f32}, halves);
    if (format_ == "openvino")
      widened.set_metadata({.properties = {{std::string(passes::detail::decompression_mark), ""}}});
    return widened;
  }

  Node in_levels(Builder& builder, const Tensor& weights, const Axes& axes) const {
    const std::span<const float> reals = weights.span<float>();
    const Extents& sizes = weights.extents();
    const bool has_blocks =
        type_ == WeightType::int4 && !is_tflite() && axes.depth && sizes[*axes.depth] % block_size == 0;
    const ElementType type = type_ == WeightType::int4 ? ElementType::i4 : ElementType::i8;
    const float top = type == ElementType::i4 ? 7 : 127;
    Extents spread = has_blocks ? sizes : Extents{sizes[axes.filters]};
    if (has_blocks) spread[*axes.depth] /= block_size;
    const std::int64_t inner =
        legal::detail::size_between(sizes, (has_blocks ? *axes.depth : axes.filters) + 1);
    // Calls `visit(element, scale)` with the index of each.
    const auto for_each_weight = [&](const auto& visit) {
      for (std::int64_t line = 0, next = 0; next < std::ssize(reals); ++line) {
        for (std::int64_t i = 0; i < inner; ++i)
          visit(next++, has_blocks ? line / block_size * inner + i : line % spread[0]);
      }
    };
    if (!std::ranges::all_of(reals, [](float x) { return std::isfinite(x); })) return {};
    std::vector<float> scales(element_count(spread));
    for_each_weight([&](std::int64_t at, std::int64_t scale) {
      scales.begin()[scale] = std::max(scales.begin()[scale], std::abs(reals.begin()[at]));
    });
    for (float& scale : scales) scale = std::isnormal(scale / top) ? scale / top : 1;
    const Tensor levels = legal::detail::LinearLevels::in_levels(
        Tensor::generate<std::int8_t>(sizes,
                                      [&](std::span<std::int8_t> out) {
                                        for_each_weight([&](std::int64_t at, std::int64_t scale) {
                                          out.begin()[at] = static_cast<std::int8_t>(
                                              std::lrint(reals.begin()[at] / scales.begin()[scale]));
                                        });
                                      }),
        type);
    const op::DequantizeLinear widening{static_cast<std::int64_t>(has_blocks ? *axes.depth : axes.filters),
                                        has_blocks ? block_size : 0};
    return builder.call(widening, levels, Tensor::of(spread, scales));
  }

  WeightType type_;
  std::string_view format_;
  bool only_exactly_;
};

}  // namespace graft::detail::toolkit
