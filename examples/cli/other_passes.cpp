#include <graft/passes.hpp>

#include "pass_group.hpp"

std::vector<cli::PassGroup> cli::other_groups() {
  using namespace graft;
  return {group_of<Fixpoint<Apply<Pipeline, graft::passes::OnRequest>>>(),
          group_of<Apply<GraphRewrite, graft::passes::Catalogue>>()};
}
