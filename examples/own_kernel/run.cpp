// Runs a whole model on a micro-kernel of one's own, with its table compiled in: run MODEL

#include <cmath>
#include <cstdio>
#include <graft/runtime.hpp>
#include <graft/testing/seeded_inputs.hpp>
#include <graft/toolkit.hpp>

#include "acme.hpp"

#if __has_include("acme_table.hpp")  // a linter runs before the build has made it
#include "acme_table.hpp"

using namespace graft;

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const Model model = load(argv[1]);
  const std::vector<Tensor> inputs = testing::seeded_inputs(model);

  const Session session(model, {.gemm = {.kernels = gemm::kernels_of<TypeList<acme::Chip>>(acme_table)}});
  Profile profile;
  const Tensor result = session.run(inputs, profile).at(0);

  bool has_run = false;
  for (const ProfileEntry& entry : profile) {
    std::printf("%-24s %s\n", entry.operation.c_str(), entry.kernel.c_str());
    has_run = has_run || (entry.kernel.starts_with("acme ") && entry.fallback.empty());
  }
  const Tensor expected = Session(model).run(inputs).at(0);
  for (std::size_t i = 0; i < result.size(); ++i) {
    if (!(std::abs(result.at(i) - expected.at(i)) <= 1e-4 * (1 + std::abs(expected.at(i))))) return 1;
  }
  return has_run ? 0 : 1;
}
#endif
