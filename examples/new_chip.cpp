// Takes a model to a made-up chip with thirteen operators, small kernels and no strides: new_chip IN OUT

#include <cstdio>
#include <graft/legalize.hpp>
#include <graft/toolkit.hpp>

using namespace graft;
using namespace graft::pattern;

namespace acme {

using Operators = TypeList<op::Conv, op::MatMul, op::Add, op::Mul, op::Div, op::Max, op::Pow, op::Exp,
                           op::Erf, op::Reshape, op::Transpose, op::Slice, op::Concat>;

constexpr auto has_no_steps = predicate("a Slice without steps", [](Node slice) { return !slice.input(4); });

DeviceTarget chip() {
  return DeviceTarget::of<Operators>("acme")
      .limit<op::Conv>(kernel_at_most(3) && attribute_at_most("strides", 1))
      .limit<op::Slice>(has_no_steps)
      .max_rank(5)
      .element_types({ElementType::f32});
}

// The chip's power function is as accurate as a root. graft's own rules do the rest.
struct RootAsPower {
  static constexpr auto pattern = call<op::Sqrt>(any<"x">);
  static constexpr auto replacement = call<op::Pow>(any<"x">, 0.5);
};

using Rules = GraphRewrite<RootAsPower, legal::Rules>;

}  // namespace acme

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  Model model = load(argv[1]);
  optimize(model);

  const Legalization result = legalize<acme::Rules>(model, acme::chip());
  std::fputs(to_string(result).c_str(), stderr);

  save(model, argv[2]);
  return result ? 0 : 1;
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
