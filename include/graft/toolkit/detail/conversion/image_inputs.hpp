#pragma once

// An input is an image if it reaches a convolution or a pool, which tells where its channels are.

#include <graft/ir/manager.hpp>
#include <graft/legalize/detail/building.hpp>
#include <graft/legalize/image_layout.hpp>
#include <graft/ops/fused.hpp>
#include <unordered_set>

namespace graft::detail::toolkit {

template <class... Ops>
bool does_one_of(Node call) {
  return ((ops::real_type_id(call) == type_id<Ops>) || ...);
}

/// That of the first layer that the input reaches through calls that keep its four axes.
inline std::optional<std::int64_t> channel_axis_of(Parameter input) {
  std::vector<std::pair<Node, Extents>> reached{{input, {0, 1, 2, 3}}};
  std::unordered_set<Node> seen;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const auto [value, axes] = reached[next];
    for (const auto& [user, index] :
         value.shape().has_rank(4) || value.type().is_tuple() ? value.users() : std::vector<Use>()) {
      if (index == 0 &&
          does_one_of<op::Conv, op::ConvTranspose, op::QLinearConv, op::ConvInteger, op::MaxPool,
                      op::AveragePool, op::GlobalAveragePool, op::GlobalMaxPool>(user))
        return axes[1];
      if (index == 0 &&
          does_one_of<op::ChannelsLastConv, op::ChannelsLastDepthwiseConv, op::ChannelsLastConvTranspose,
                      op::ChannelsLastMaxPool, op::ChannelsLastAveragePool, op::tflite::Resize>(user))
        return axes[3];
      if (!seen.insert(user).second || does_one_of<op::Reshape, op::Return, op::Opaque>(user)) continue;
      const auto quantized = user.as<op::Quantized>();
      const op::Transpose* turn = quantized                  ? quantized->operation.as<op::Transpose>()
                                  : user.is<op::Transpose>() ? &*user.as<op::Transpose>()
                                                             : nullptr;
      const std::vector<std::size_t> order =
          ops::permutation(turn != nullptr ? turn->perm : Extents{0, 1, 2, 3}, 4);
      reached.emplace_back(user, legal::detail::one_order(axes, {order.begin(), order.end()}));
    }
  }
  return {};
}

/// Puts a Transpose after each input that changes. Gives those inputs' names.
inline std::vector<std::string> lay_out_image_inputs(Model& model, legal::ImageLayout layout) {
  const bool wants_last = layout == legal::ImageLayout::channels_last;
  const Extents order =
      wants_last ? legal::detail::channels_last_order(4) : legal::detail::channels_first_order(4);
  std::vector<std::string> changed;
  bool has_image = false;
  for (const Parameter input : model.graph().parameters()) {
    const auto axis =
        input.default_value() || !input.shape().has_rank(4) ? std::nullopt : channel_axis_of(input);
    has_image = has_image || axis == 1 || axis == 3;
    if (axis != (wants_last ? 1 : 3)) continue;
    std::vector<Dim> dims;
    for (const std::int64_t old : order) dims.push_back(input.shape()[old]);
    const Quantization levels = input.type().quantization();
    const op::Transpose back{legal::detail::undoing(order)};
    const std::vector<Use> uses = input.users();
    ir::Access::live(input).type = Type(input.element_type(), dims).quantized(levels);
    Builder builder(model.graph());
    const Node image = levels ? Node(builder.call(op::Quantized{back, input.element_type(), levels}, input))
                              : builder.call(back, input);
    Transaction edits = FuncGraphManager::manage(model.graph()).transact();
    for (const auto& [user, index] : uses) edits.set_edge(user, index, image);
    edits.commit();
    changed.emplace_back(input.name());
  }
  if (!has_image) fail("no input is an image: none of four axes reaches a convolution or a pool");
  return changed;
}

}  // namespace graft::detail::toolkit
