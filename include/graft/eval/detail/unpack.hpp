#pragma once

#include <graft/eval/detail/cast.hpp>

namespace graft::detail::eval {

/// Integers of 2 or 4 bits as i8. Any other tensor as it is.
inline Tensor unpacked_integers(const Tensor& tensor) {
  using enum ElementType;
  const ElementType type = tensor.element_type();
  if (type != i4 && type != u4 && type != i2 && type != u2) return tensor;
  const auto bits = static_cast<std::size_t>(bit_width(type));
  const int sign = type == i4 || type == i2 ? 1 << (bits - 1) : 0;
  return make_tensor<std::int8_t>(tensor.extents(), [&](std::int8_t* out) {
    for (std::size_t i = 0; i < tensor.size(); ++i) {
      const int field =
          std::to_integer<int>(tensor.bytes()[i * bits / 8] >> (i * bits % 8)) & ((1 << bits) - 1);
      out[i] = static_cast<std::int8_t>((field ^ sign) - sign);
    }
  });
}

}  // namespace graft::detail::eval
