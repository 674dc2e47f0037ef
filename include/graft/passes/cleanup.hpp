#pragma once

// Whole-model passes that remove what is unused or said twice.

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
      if (!node.is<Constant>() || node.spelling() == Spelling()) return;
      node.set_spelling({});
      ++count;
    });
    return count;
  }
};

struct EliminateDeadNodes {
  static constexpr std::string_view description = "Drops nodes and weights that no output depends on";

  std::size_t run(Model& model) const { return FuncGraphManager::manage(model.graph()).drop_dead_nodes(); }
};

struct EliminateDuplicates {
  static constexpr std::string_view description =
      "Merges equal constants, and equal calls on the same operands";

  std::size_t run(Model& model) const {
    return detail::merge_duplicates(detail::Access::live(model.graph()));
  }
};

}  // namespace graft::passes
