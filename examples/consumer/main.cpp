// A program of another project, which rewrites an ONNX model with a rule of its own: consumer IN OUT

#include <cstdio>
#include <graft/formats/onnx.hpp>
#include <graft/rewrite.hpp>

using namespace graft;
using namespace graft::pattern;

struct MaxAsRelu {
  static constexpr auto x = any<"x">(is_float);
  static constexpr auto pattern = call<op::Max>(x, 0);
  static constexpr auto replacement = call<op::Relu>(x);
};

// Any other operator passes through, with results of unknown type. The default, op::All, compiles more
// slowly.
using KnownOps = TypeList<op::Add, op::Max, op::Relu>;

int main(int argc, char** argv) try {
  if (argc != 3) throw Error("usage: consumer IN.onnx OUT.onnx");
  Model model = onnx::read<KnownOps>(argv[1]);
  GraphRewrite<MaxAsRelu>{}.run(model);
  onnx::write<KnownOps>(model, argv[2]);
  return 0;
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
