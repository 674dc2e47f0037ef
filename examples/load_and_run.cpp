// Runs a model of any format on inputs of ones: load_and_run MODEL

#include <cstdio>
#include <graft/runtime.hpp>
#include <graft/toolkit.hpp>

int main(int argc, char** argv) try {
  if (argc != 2) throw graft::Error("usage: load_and_run MODEL");
  const graft::Session session(graft::load(argv[1]));
  std::vector<graft::Tensor> inputs;
  for (const graft::Parameter input : session.model().graph().parameters()) {
    graft::Extents extents;
    for (const graft::Dim& size : input.shape().dims()) extents.push_back(size.constant().value_or(1));
    inputs.push_back(graft::Tensor::filled(input.element_type(), extents, 1));
  }
  for (const graft::Tensor& output : session.run(inputs)) std::puts(output.describe().c_str());
  return 0;
} catch (const graft::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
