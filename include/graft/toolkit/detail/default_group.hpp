#pragma once

#include <graft/passes/pipelines.hpp>
#include <graft/toolkit/detail/pass_group.hpp>

namespace graft::detail::toolkit {

template <class>
PassGroup default_group() {
  const auto run = [](Model& model, const PassConfig& config, const FoldingSettings& settings) {
    passes::detail::OpenFolding folding;
    settings.apply_to(folding);
    return passes::detail::run_default_passes(model, config, folding);
  };
  return {"Simplify", "What runs by default", passes_in<passes::BasicSimplify<TypeList<>>>(true), run};
}

template <class>
std::vector<NearMiss> explain_default(Model& model, const PassConfig& config) {
  return explain_group<passes::Simplify>(model, config);
}

}  // namespace graft::detail::toolkit
