// A rule, and a graph to try it on.

#include <cstdio>
#include <graft/ops/activation.hpp>
#include <graft/rewrite.hpp>

using namespace graft;
using namespace graft::pattern;

struct FuseHardSwish {
  static constexpr auto x = any<"x">(is_float);
  static constexpr auto pattern = x * call<op::Clip>(x + 3, 0, 6) / 6;
  static constexpr auto replacement = call<op::HardSwish>(x);
};

int main() {
  Model model;
  Builder b(model.graph());
  const Node x = b.parameter("x", {ElementType::f32, {Dim::symbol("batch"), 8}});
  const Node gate = b.call<op::Clip>(b.call<op::Add>(3, x), 0, 6);
  b.outputs({{b.call<op::Div>(b.call<op::Mul>(gate, x), 6), "y"}});

  std::puts(to_string(model).c_str());
  GraphRewrite<FuseHardSwish>{}.run(model);
  std::puts(to_string(model).c_str());
  return model.graph().outputs()[0].is<op::HardSwish>() ? 0 : 1;
}
