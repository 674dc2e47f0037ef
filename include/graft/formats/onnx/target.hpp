#pragma once

#include <graft/formats/onnx/detail/lowering.hpp>
#include <graft/formats/onnx/detail/standard_rows.hpp>
#include <graft/ir/target.hpp>

namespace graft::onnx {

/// The Target that accepts just the calls which are one operator of `opset`. Set it on a model that was built
/// in code, which is then written at that opset. A model that was read has a target already, which
/// `raise_opset` changes.
template <class Ops = op::All>
Target target(int opset) {
  return detail::target_for(detail::table_of<Ops>(), opset);
}

/// False for an ONNX model whose opset is not one of `oldest_opset` to `newest_opset`. All its standard
/// operators are Opaque, so passes leave them as they are.
inline bool has_known_opset(const Model& model) {
  return model.format().format() != detail::format_name || detail::is_known_opset(model.format().version());
}

}  // namespace graft::onnx
