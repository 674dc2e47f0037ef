// Runs an ONNX model of one input: c++ -std=c++20 -O2 -Iinclude examples/embed.cpp && ./a.out model.onnx

#include <cstdio>
#include <graft/formats/onnx.hpp>
#include <graft/runtime.hpp>

int main(int argc, char** argv) try {
  const graft::Session session(graft::onnx::read(argc > 1 ? argv[1] : "model.onnx"));

  const graft::Parameter input = session.model().graph().parameters().at(0);
  graft::Extents extents;
  for (const graft::Dim& size : input.shape().dims()) extents.push_back(size.constant().value_or(1));

  for (const graft::Tensor& output : session.run({graft::Tensor::filled(input.element_type(), extents, 1)}))
    std::printf("%s starts with %g\n", output.describe().c_str(), output.at(0));
  return 0;
} catch (const graft::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
