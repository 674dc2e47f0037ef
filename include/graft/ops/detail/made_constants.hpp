#pragma once

// Constants that graft makes from sizes which a file only declares. A few bytes could ask for terabytes.

#include <graft/ops/detail/checks.hpp>
#include <graft/ops/detail/cost.hpp>

namespace graft::detail::ops {

inline bool is_too_large_to_make(ElementType type, std::span<const std::int64_t> extents) {
  constexpr double most_bytes = 0x1p28;
  return std::count(extents.begin(), extents.end(), 0) == 0 &&
         bulk_of(Shape(extents)) * bit_width(type) / 8 > most_bytes;
}

/// The end of a message, for a constant that is too large to make.
inline std::string size_objection(ElementType type, std::span<const std::int64_t> extents) {
  return cat("it would need a constant of ", type, "[", join(extents, ","), "], which is more than 256 MiB");
}

inline void check_size_to_make(ElementType type, const Extents& extents) {
  if (is_too_large_to_make(type, extents)) fail(size_objection(type, extents));
}

/// `Tensor::filled`, which throws if the tensor is too large to make.
inline Tensor filled_constant(ElementType type, const Extents& extents, double value) {
  check_size_to_make(type, extents);
  return Tensor::filled(type, extents, value);
}

/// 0, 1, ..., count - 1. Throws if they are too many to make.
inline Extents first_places(std::int64_t count) {
  check_size_to_make(ElementType::i64, {count});
  return first_axes(static_cast<std::size_t>(count));
}

}  // namespace graft::detail::ops
