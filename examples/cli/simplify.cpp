#include <graft/passes/pipelines.hpp>

#include "pass_group.hpp"

cli::PassGroup cli::simplify_group() {
  const auto run = [](graft::Model& model, const graft::PassConfig& config,
                      std::optional<std::size_t> max_growth) {
    graft::passes::ConstantFolding folding;
    folding.max_growth = max_growth.value_or(folding.max_growth);
    return graft::passes::simplify(model, config, folding);
  };
  graft::passes::Simplify pipeline;
  return {"Simplify", "What runs by default", graft::list_passes(pipeline), run};
}

std::vector<graft::PassInfo> cli::size_blind_passes() {
  graft::passes::SizeBlindPasses pipeline;
  return graft::list_passes(pipeline);
}
