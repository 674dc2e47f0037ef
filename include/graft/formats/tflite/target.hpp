#pragma once

#include <graft/formats/tflite/detail/encode_call.hpp>
#include <graft/ir/target.hpp>

namespace graft::tflite {

/// The nodes that are one operator of the format, on types and ranks that LiteRT has kernels for. A reader
/// gives its model this; set Circle's on a TFLite model to let rules make Circle's own operators.
inline Target target(Format format) {
  return {std::string(to_string(format)), 0, [format](const Node& node) -> std::optional<int> {
            try {
              if (node.is<Constant>()) {
                detail::check_constant(node.type());
              } else if (!node.is<op::TupleGetItem>()) {
                detail::encode_call(node, format);
              }
              return 0;
            } catch (const Error&) {
              return std::nullopt;
            }
          }};
}

}  // namespace graft::tflite
