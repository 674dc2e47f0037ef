#pragma once

#include <graft/formats/openvino/detail/standard_rows.hpp>
#include <graft/formats/openvino/detail/target.hpp>
#include <graft/ir/target.hpp>
#include <graft/ops.hpp>

namespace graft::openvino {

/// The Target that accepts just the calls which are one layer, constants aside, of an opset up to `opset`.
/// Set it on a model that was not read from OpenVINO IR.
template <class Ops = op::All>
Target target(int opset = newest_opset) {
  return detail::target_for(detail::table_of<Ops>(), opset);
}

}  // namespace graft::openvino
