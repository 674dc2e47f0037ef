#pragma once

// A node's device configurations, whose sharding specs name its inputs and outputs.

#include <algorithm>
#include <graft/formats/onnx/detail/node_message.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace graft::onnx::detail {

struct DeviceField {
  enum : std::uint32_t { sharding_spec = 2 };
};

struct ShardingField {
  enum : std::uint32_t { tensor_name = 1 };
};

/// In the user data of a node with device configurations: what its file called its values.
struct ShardedValues {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;

  static ShardedValues of(const NodeMessage& node) {
    return {{node.inputs.begin(), node.inputs.end()}, {node.outputs.begin(), node.outputs.end()}};
  }

  /// The name in the same place among the values of `now`.
  std::string_view successor(std::string_view name, const ShardedValues& now) const {
    for (const auto list : {&ShardedValues::inputs, &ShardedValues::outputs}) {
      for (std::size_t i = 0; i < std::min((this->*list).size(), (now.*list).size()); ++i) {
        if ((this->*list)[i] == name) return (now.*list)[i];
      }
    }
    return name;
  }
};

/// A device configuration, with the names that its node's values have `now`.
inline Message renamed_configuration(std::string_view configuration, const ShardedValues& before,
                                     const ShardedValues& now) {
  Message out;
  for (Field field(configuration); field.next();) {
    if (field.number() != DeviceField::sharding_spec) {
      out.borrow(field.whole());
      continue;
    }
    Message spec;
    for (Field part(field.bytes()); part.next();) {
      if (part.number() == ShardingField::tensor_name) {
        spec.add_bytes(part.number(), before.successor(part.bytes(), now));
      } else {
        spec.borrow(part.whole());
      }
    }
    out.add_message(field.number(), spec);
  }
  return out;
}

}  // namespace graft::onnx::detail
