// Prints, for the site's pages, what only the compiler knows of each built-in node type. A line is either
//
//     node     QUALIFIED_NAME  SHORT_NAME  FEWEST_OPERANDS  MOST_OPERANDS
//     FORMAT   OPERATOR        VERSIONS
//
// with tabs between the fields, where each format's line belongs to the node before it. The formats' tables
// are read only in constant expressions, so that the compiler emits none of the code that they point to.

#include <algorithm>
#include <graft/formats/onnx/detail/standard_rows.hpp>
#include <graft/formats/openvino/detail/standard_rows.hpp>
#include <graft/formats/tflite/detail/builtins.hpp>
#include <graft/formats/tflite/detail/operator_names.hpp>
#include <graft/ops.hpp>
#include <iostream>
#include <string_view>

namespace {

namespace op = graft::op;

void print_onnx(std::string_view name, int since, int until) {
  if (name.empty()) return;
  const int first = std::max(since, graft::onnx::oldest_opset);
  const int last = std::min(until, graft::onnx::newest_opset);
  std::cout << "ONNX\t" << name << "\topset " << first;
  if (last != first) std::cout << " to " << last;
  std::cout << '\n';
}

constexpr std::string_view builtin_of(graft::TypeId id) {
  // The table has no encoder for these: the first two are written with their bodies, and the last as it was
  // read.
  if (id == graft::type_id<op::If>) return "IF";
  if (id == graft::type_id<op::Loop>) return "WHILE";
  if (id == graft::type_id<op::Densify>) return "DENSIFY";
  for (const auto& builtin : graft::tflite::detail::builtins) {
    for (const auto& encoder : builtin.translation.encoders) {
      if (encoder.id == id) return builtin.name;
    }
  }
  return {};
}

void print_builtin(std::string_view name) {
  if (name.empty()) return;
  if (graft::tflite::detail::operator_code_named(name) >= 0) std::cout << "TFLite\t" << name << "\t\n";
  std::cout << "Circle\t" << name << "\t\n";
}

struct Layer {
  std::string_view name;
  std::string_view domain;
  graft::openvino::Versions versions;
};

void print_layer(const Layer& layer) {
  if (layer.name.empty()) return;
  std::cout << "OpenVINO IR\t" << layer.name << '\t' << layer.domain;
  const char* before = "opset ";
  for (const int version : layer.versions) {
    if (version != 0 && layer.domain.empty()) std::cout << std::exchange(before, ", ") << version;
  }
  std::cout << '\n';
}

template <class Op>
void print_node_type() {
  std::cout << "node\t" << graft::qualified_name<Op> << '\t' << graft::short_name<Op> << '\t' << Op::arity.min
            << '\t' << Op::arity.max << '\n';

  constexpr const auto& onnx = graft::onnx::row<Op>;
  constexpr std::string_view onnx_name = onnx.name;
  constexpr int since = onnx.since;
  constexpr int until = onnx.until;
  print_onnx(onnx_name, since, until);

  constexpr std::string_view builtin = builtin_of(graft::type_id<Op>);
  print_builtin(builtin);

  constexpr const auto& ir = graft::openvino::row<Op>;
  constexpr Layer layer{ir.name, ir.domain, ir.versions};
  constexpr Layer other{ir.other_name, ir.domain,
                        ir.other_versions[0] != 0 ? ir.other_versions : ir.versions};
  print_layer(layer);
  print_layer(other);
}

}  // namespace

int main() {
  graft::for_each_type<graft::Join<op::All, graft::TypeList<op::Return, op::Opaque>>>(
      []<class Op> { print_node_type<Op>(); });
}
