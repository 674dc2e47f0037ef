#include <graft/passes/pipelines.hpp>

#include "pass_group.hpp"

cli::PassGroup cli::simplify_group() {
  return group_of<graft::passes::Simplify>("Simplify", "What runs by default");
}
