#pragma once

// Whole-model passes that remove what is unused or said twice.

#include <graft/ir/detail/pins.hpp>
#include <graft/ir/manager.hpp>
#include <graft/ir/model.hpp>
#include <graft/passes/detail/duplicates.hpp>
#include <string_view>

namespace graft::passes {

struct LiftConstants {
  static constexpr std::string_view description = "Stores constants as weights instead of as Constant nodes";

  std::size_t run(Model& model) const {
    std::size_t count = 0;
    for_each_node(model.graph(), [&](Node node) {
      if (!node.is<Constant>() || node.spelling() == Spelling() ||
          detail::is_pinned(detail::Access::live(node)))
        return;
      node.set_spelling({});
      ++count;
    });
    return count;
  }
};

struct EliminateDeadNodes {
  static constexpr std::string_view description = "Drops nodes and weights that no output depends on";

  std::size_t run(Model& model) const {
    const auto manager = FuncGraphManager::manage(model.graph());
    if (!detail::has_pins(*detail::Access::live(model.graph()).store)) return manager.drop_dead_nodes();
    const std::size_t before = manager.node_count();
    for_each_node(model.graph(), [](Node node) {
      detail::NodeData& data = detail::Access::live(node);
      if (detail::is_dead(data) && !detail::drops_pinned({&data})) detail::drop_if_dead(data);
    });
    return before - manager.node_count();
  }
};

struct EliminateDuplicates {
  static constexpr std::string_view description =
      "Merges equal constants, and equal calls on the same operands";

  std::size_t run(Model& model) const {
    return detail::merge_duplicates(detail::Access::live(model.graph()));
  }
};

}  // namespace graft::passes
