#pragma once

#include <graft/legalize/detail/layout_choice.hpp>
#include <graft/legalize/device_target.hpp>
#include <graft/legalize/image_layout.hpp>
#include <graft/legalize/rules/channels.hpp>
#include <graft/legalize/rules/normalizations.hpp>
#include <graft/legalize/rules/pools.hpp>
#include <graft/legalize/rules/resizing.hpp>
#include <graft/passes/no_ops.hpp>
#include <graft/passes/reshape_chains.hpp>
#include <graft/passes/transposes.hpp>
#include <graft/rewrite/explain.hpp>

namespace graft::legal {

/// Runs any call whose node type can adapt in another order of axes, between two Transposes. Those merge with
/// the ones beside them.
struct RunInOrder {
  static constexpr auto pattern = pattern::any<>;

  /// Axis i is to be the old axis `order[i]`.
  Extents order = {0, 2, 3, 1};

  bool rewrite(Rewriter& rewriter) const {
    return detail::run_in_order(rewriter, order, [](Node /*transpose*/) {});
  }
};

/// Chooses the calls that run in `order`, or in its inverse, so that the fewest Transposes are left, and of
/// those the smallest.
struct MinimizeTransposes {
  /// Axis i of a call that runs in this order is the old axis `order[i]`.
  Extents order = {0, 2, 3, 1};

  std::size_t run(Model& model) const {
    std::size_t count = turn(model, order, true);
    return count + turn(model, detail::undoing(order), false);
  }

 private:
  static std::size_t turn(Model& model, const Extents& order, bool breaks_even) {
    std::vector<FuncGraph> graphs{model.graph()};
    for_each_node(model.graph(), [&](Node node) {
      if (node.is<Body>()) graphs.push_back(*node.as<Body>());
    });
    MatcherPass pass(RunInOrder{order});
    const auto is_allowed = [&](Node call) {
      return detail::refusal_at(detail::activate(pass.rule(), pass.info()), detail::Access::live(call))
          .empty();
    };
    GraphRewrite<passes::MergeTransposes> merge;
    merge.run(model);
    std::size_t count = 0;
    for (const FuncGraph graph : graphs) {
      for (const Node call : detail::LayoutChoice(graph, order, is_allowed).calls_to_turn(breaks_even))
        count += call.is_alive() && pass.apply(call) ? 1 : 0;
    }
    merge.run(model);
    return count;
  }
};

/// Gives each convolution and pool of an image this layout. The calls between them take whichever layout
/// leaves the fewest Transposes, and of those the smallest, which is found as a minimum cut. A call can
/// change layout if its node type is elementwise or has `move_axes`. Inputs, outputs and TFLite's quantised
/// layers keep theirs. The model's target does not stop the pass, so the model's format may be unable to
/// write the result.
template <ImageLayout To>
struct ToLayout {
  static constexpr std::string_view name =
      To == ImageLayout::channels_last ? "ToChannelsLast" : "ToChannelsFirst";

  Report run(Model& model, const PassConfig& config = {}) const {
    using Layers =
        std::conditional_t<To == ImageLayout::channels_last,
                           GraphRewrite<ChannelsLastLayers, BatchNormAsAffine, GlobalPoolAsReduction>,
                           GraphRewrite<ChannelsFirstLayers, TfliteResizeAsResize>>;
    std::optional<detail::LiftedTarget> lifted;
    const DeviceTarget target = model.target();
    lifted.emplace(model);
    Report report = Layers().run(model, config);
    bool fits_target = true;
    for_each_node(model.graph(), [&](Node node) { fits_target = fits_target && target.has(node); });
    if (fits_target) lifted.reset();
    const Extents order = To == ImageLayout::channels_last ? detail::last_order() : detail::first_order();
    return report += Pipeline(MinimizeTransposes{order}, Tidy()).run(model, config);
  }

 private:
  using Tidy =
      Fixpoint<GraphRewrite<passes::TransposeAsReshape, passes::MergeReshapes, passes::EliminateNoOpReshape>>;
};

/// Images become [batch, height, width, channels].
using ToChannelsLast = ToLayout<ImageLayout::channels_last>;
/// Images become [batch, channels, height, width].
using ToChannelsFirst = ToLayout<ImageLayout::channels_first>;

}  // namespace graft::legal
