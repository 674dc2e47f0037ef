#pragma once

// The ONNX reader and writer, compiled once for this suite.

#include <filesystem>
#include <graft/formats/operator_counts.hpp>
#include <graft/ops.hpp>
#include <string>
#include <support/errors.hpp>
#include <support/graphs.hpp>

namespace graft::test {

/// A node type of a downstream project, whose operator is Scale in version 2 of the domain com.example.
struct Scale {
  static constexpr Arity arity{1};

  float factor = 1;

  static void attributes(auto& self, auto& visit) { visit("factor", self.factor); }
  Type infer(Operands x) const { return x[0].type().without_values(); }
};

/// A node type without a row.
struct Unwritable {
  static constexpr Arity arity{1};

  Type infer(Operands x) const { return x[0].type(); }
};

Model read_onnx(const std::filesystem::path& path);
Model from_bytes(const std::string& bytes);
/// With the built-in node types alone.
Model from_bytes_without_scale(const std::string& bytes);
void write_onnx(const Model& model, const std::filesystem::path& path);
std::string to_bytes(const Model& model);
OperatorCounts count_operators(const Model& model);
void raise_opset(Model& model, int opset);

/// The model as a reader sees it once it is written.
inline Model reread(const Model& model) { return from_bytes(to_bytes(model)); }

inline Model reread_at(Model& model, int opset) {
  raise_opset(model, opset);
  return reread(model);
}

inline Tensor integers(const Extents& values) { return Tensor::list(values); }

}  // namespace graft::test
