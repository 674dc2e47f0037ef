#pragma once

// Passes that choose whether TFLite and Circle write an activation as an operator, or as an option of one.

#include <graft/ir/manager.hpp>
#include <graft/ir/model.hpp>
#include <graft/ops/fused.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <string_view>

namespace graft::passes {

/// It does not fuse Tanh, or anything after a concatenation.
struct FuseActivation {
  static constexpr std::string_view description =
      "Makes a Relu or Relu6 an option of the TFLite or Circle operator before it";

  std::size_t run(Model& model) const {
    const std::string& format = model.target().format();
    if (format != "tflite" && format != "circle") return 0;
    std::size_t count = 0;
    for_each_node(model.graph(), [&](Node node) {
      if (is_fused(node) || !can_be_fused(node)) return;
      mark_fused(node);
      ++count;
    });
    return count;
  }
};

/// For a back end whose kernels do not apply activations.
struct UnfuseActivation {
  static constexpr std::string_view description = "Makes each fused activation an operator of its own";
  using Inverse = FuseActivation;

  std::size_t run(Model& model) const {
    std::size_t count = 0;
    for_each_node(model.graph(), [&](Node node) {
      if (!is_fused(node)) return;
      node.erase_user_data<detail::FusedMark>();
      ++count;
    });
    return count;
  }
};

}  // namespace graft::passes
