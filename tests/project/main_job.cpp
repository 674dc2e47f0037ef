// What must work on each platform that the tests can run: main_job MODEL.onnx INPUT.npy OUTPUT.npy
// It simplifies the model in place, and runs that on two threads.

#include <cstdio>
#include <graft/formats/npy.hpp>
#include <graft/formats/onnx.hpp>
#include <graft/passes/pipelines.hpp>
#include <graft/runtime.hpp>

int main(int argc, char** argv) try {
  if (argc != 4) return 2;
  graft::Model model = graft::onnx::read(argv[1]);
  graft::passes::simplify(model);
  graft::onnx::write(model, argv[1]);
  const graft::Session session(graft::onnx::read(argv[1]), {.gemm = {.threads = {2}}});
  graft::npy::write(session.run({graft::npy::read(argv[2])}).at(0), argv[3]);
  return 0;
} catch (const graft::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
