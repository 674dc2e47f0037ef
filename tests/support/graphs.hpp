#pragma once

#include <doctest/doctest.h>

#include <graft/ir.hpp>
#include <string>

namespace graft::test {

inline Tensor ints(const Extents& values) { return Tensor::list(values); }

inline Type f32(Shape shape) { return {ElementType::f32, std::move(shape)}; }

/// A model with one input, x, and a builder for it.
struct Sketch : Model, Builder {
  explicit Sketch(const Type& input = f32({2, 4})) : Builder(Model::graph()), x(parameter("x", input)) {}
  using Model::graph;

  /// Makes `result` the only output.
  Sketch& end(Node result) {
    outputs({{result, "y"}});
    return *this;
  }

  FuncGraphManager manager() const { return FuncGraphManager::manage(graph()); }

  /// An output as an expression, once the model has passed the verifier.
  std::string formula(std::size_t output = 0) const {
    verify(*this);
    return debug_string(graph().outputs()[output], 20);
  }

  Parameter x;
};

}  // namespace graft::test
