// Builds a graph, walks it, and edits it through the manager.

#include <cstdio>
#include <graft/ir.hpp>
#include <graft/ops/activation.hpp>
#include <graft/ops/arithmetic.hpp>

using namespace graft;

int main() {
  Model model;
  Builder b(model.graph());
  const Node x = b.parameter("x", {ElementType::f32, {Dim::symbol("batch"), 8}});
  const Node scaled = b.call<op::Mul>(x, 0.5);
  b.outputs({{b.call(op::LeakyRelu{.alpha = 0.25F}, scaled), "y"}});

  FuncGraphManager::manage(model.graph()).replace(scaled, b.call<op::Tanh>(scaled));

  for (const Node node : model.graph().nodes())
    if (const auto leaky = node.as<op::LeakyRelu>()) std::printf("slope %g\n", leaky->alpha);
  std::puts(to_string(model).c_str());

  const Node inserted = model.graph().outputs()[0].input(0);
  return inserted.is<op::Tanh>() && inserted.input(0) == scaled ? 0 : 1;
}
