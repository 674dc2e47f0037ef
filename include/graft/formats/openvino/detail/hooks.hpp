#pragma once

// What the hooks of several rows share.

#include <graft/formats/openvino/row.hpp>

namespace graft::openvino::detail {

/// Adds the plain layer if `fits`.
inline bool plain_if(bool fits, Encoding& out) {
  if (fits) out.plain();
  return fits;
}

/// OpenVINO promotes no operand's type.
inline bool encode_of_one_type(Encoding& out) {
  const Operands operands = out.node().inputs();
  const auto has_result_type = [&](Node operand) {
    return operand.element_type() == out.node().element_type() ||
           operand.element_type() == ElementType::unknown ||
           out.node().element_type() == ElementType::unknown;
  };
  return plain_if(std::all_of(operands.begin(), operands.end(), has_result_type), out);
}

/// For a node type that takes data, and then a list.
inline bool encode_with_list(Encoding& out) {
  out.plain({out.operand(0), out.as_list(out.operand(1))});
  return true;
}

/// A constant of the first operand's element type. No tensor if that is unknown.
inline Tensor scalar_like_data(const Encoding& out, double value) {
  const ElementType type = out.operand(0).element_type();
  return is_computable(type) ? Tensor::filled(type, {}, value) : Tensor();
}

/// Whether any element is negative.
inline Truth holds_negative(Node integers) {
  if (const auto constant = integers.as<Constant>(); constant && is_integral(integers.element_type())) {
    for (std::size_t i = 0; i < constant->size(); ++i) {
      if (constant->at(i) < 0) return Truth::yes;
    }
    return Truth::no;
  }
  const auto values = known_values(integers);
  if (!values) return Truth::unknown;
  Truth found = Truth::no;
  for (const Dim& value : *values) {
    if (at_most(0, value) == Truth::no) return Truth::yes;
    if (at_most(0, value) == Truth::unknown) found = Truth::unknown;
  }
  return found;
}

/// The version of a layer that takes negative numbers only from version `first_signed` on. A node that is
/// spelled with an older one keeps it, and with it whatever the runtime makes of such a number.
inline int version_for_signs(const Encoding& out, Node integers, const Versions& all, int first_signed) {
  if (holds_negative(integers) == Truth::no) return out.version(all);
  Versions allowed{first_signed};
  std::copy(all.begin(), all.end() - 1, allowed.begin() + 1);
  return out.version(allowed);
}

/// The length of a list with an entry for each axis, if it is known and a tensor can have as many.
inline std::optional<std::int64_t> axis_count_of(Node list) {
  const auto count = list.shape().element_count().constant();
  return count && *count <= std::int64_t{max_rank} ? count : std::nullopt;
}

}  // namespace graft::openvino::detail
