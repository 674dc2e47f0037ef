#include <graft/passes.hpp>

#include "commands.hpp"
#include "pass_group.hpp"

std::vector<graft::NearMiss> cli::near_misses(const std::string& pass, graft::Model& model) {
  using namespace graft::passes;
  using Everything = graft::Apply<graft::Pipeline, graft::Join<Simplify::Passes, OnRequest, Catalogue>>;
  graft::for_each_type<Everything::Passes>([&]<class Pass> {
    if (!graft::Rule<Pass> && graft::pass_info<Pass>.name == pass)
      throw UsageError("pass '" + pass + "' has no pattern, so there is nothing to explain");
  });
  return explain(Everything(), model, graft::PassConfig().disable_all().enable(pass));
}
