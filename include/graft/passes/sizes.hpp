#pragma once

// Exporters work the same few sizes out again for every layer. Inference knows what each such call gives.

#include <graft/ir/builder.hpp>
#include <graft/ir/detail/pins.hpp>
#include <graft/ir/manager.hpp>
#include <graft/ir/model.hpp>
#include <graft/ops/indexing.hpp>
#include <graft/ops/shape.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <map>
#include <span>

namespace graft::passes {
namespace detail {

class SizeSharing {
 public:
  explicit SizeSharing(Model& model) : model_(model) {}

  std::size_t run(FuncGraph graph) {
    std::size_t count = 0;
    std::map<std::string, Node> first_with;
    ShapesByValue shapes;
    for (const Node node : graph.nodes()) {
      if (!node.is_alive() || node.use_count() == 0) continue;
      if (node.is<Body>()) count += run(*node.as<Body>());
      if (node.kind() != NodeKind::call || node.type().values().empty()) continue;
      if (node.is<op::Shape>()) {
        for (const Dim& value : node.type().values()) shapes[cat(value)].push_back(node);
      }
      if (!all_known(node.type().values())) continue;
      if (is_held_by_pin(node)) continue;
      Node& first = first_with[cat(node.type(), join(node.type().values()))];
      if (!first.is_alive()) first = node.is<op::Shape>() ? node : looked_up(node, shapes);
      if (first == node) continue;
      FuncGraphManager::manage(graph).replace(node, first);
      ++count;
    }
    return count;
  }

 private:
  /// The Shape calls so far, under the text of each size that they list.
  using ShapesByValue = std::map<std::string, std::vector<Node>>;

  /// Those that list the rarest of the values.
  static std::span<const Node> candidates(const ShapesByValue& shapes, const std::vector<Dim>& values) {
    std::span<const Node> fewest;
    for (const Dim& value : values) {
      const auto found = shapes.find(cat(value));
      if (found == shapes.end()) return {};
      if (fewest.empty() || found->second.size() < fewest.size()) fewest = found->second;
    }
    return fewest;
  }

  static bool is_held_by_pin(Node node) {
    const NodeData& data = Access::live(node);
    return has_pins(*data.graph->store) && drops_pinned({&data});
  }

  static bool all_known(const std::vector<Dim>& values) {
    return std::none_of(values.begin(), values.end(), [](const Dim& value) { return value.is_unknown(); });
  }

  /// One Gather from the first of `shapes` that lists all of the node's values; or else the node.
  Node looked_up(Node node, const ShapesByValue& shapes) const {
    if (node.element_type() != ElementType::i64) return node;
    for (const Node shape : candidates(shapes, node.type().values())) {
      const Extents indices =
          shape.is_alive() ? indices_in(shape.type().values(), node.type().values()) : Extents();
      if (indices.empty()) continue;
      if (node.input(0) == shape && (node.inputs().size() == 1 || node.input(1).is<Constant>())) return node;
      Builder builder(node.graph());
      const Node gather = builder.call<op::Gather>(shape, Tensor::of(*node.shape().extents(), indices));
      if (model_.target().has(gather) && model_.target().has(gather.input(1))) return gather;
      drop_if_dead(Access::live(gather));
      break;
    }
    return node;
  }

  /// Empty unless `list` holds every one of the values.
  static Extents indices_in(const std::vector<Dim>& list, const std::vector<Dim>& values) {
    Extents indices;
    for (const Dim& value : values) {
      indices.push_back(std::find(list.begin(), list.end(), value) - list.begin());
      if (indices.back() == std::ssize(list)) return {};
    }
    return indices;
  }

  Model& model_;
};

}  // namespace detail

struct ShareSizes {
  static constexpr std::string_view description =
      "Computes each list of sizes once, straight from a Shape if it can";

  std::size_t run(Model& model) const { return detail::SizeSharing(model).run(model.graph()); }
};

}  // namespace graft::passes
