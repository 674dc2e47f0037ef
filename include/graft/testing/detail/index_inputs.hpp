#pragma once

// Inputs of integers for which 0 and 1 would leave most of a model unseen.

#include <graft/ops/conversion.hpp>
#include <graft/ops/indexing.hpp>
#include <graft/ops/shape.hpp>
#include <graft/testing/detail/random.hpp>
#include <optional>

namespace graft::testing::detail {

/// The length of the shortest axis that the value indexes, as it is or in another shape or type.
inline std::optional<std::int64_t> indexed_length(Node value, int steps_left = 4) {
  std::optional<std::int64_t> shortest;
  for (const auto& [user, index] : value.users()) {
    std::optional<std::int64_t> length;
    if (const auto gather = user.as<op::Gather>(); gather && index == 1) {
      length = user.input(0).shape()[gather->axis].constant();
    } else if (index == 0 && steps_left > 0 && is_integral(user.element_type()) &&
               (user.is<op::Cast>() || user.is<op::Reshape>() || user.is<op::Flatten>() ||
                user.is<op::Squeeze>() || user.is<op::Unsqueeze>() || user.is<op::Identity>())) {
      length = indexed_length(user, steps_left - 1);
    }
    if (length > 0) shortest = std::min(*length, shortest.value_or(*length));
  }
  return shortest;
}

inline bool is_of_bytes(Node input) {
  return input.element_type() == ElementType::u8 || input.element_type() == ElementType::i8;
}

inline bool is_seeded_by_use(Node input) {
  return is_integral(input.element_type()) && !input.type().is_quantized() &&
         (is_of_bytes(input) || indexed_length(input));
}

inline Tensor seeded_by_use(Node input, const Extents& extents, SeededRandom& random) {
  const std::optional<std::int64_t> length = indexed_length(input);
  if (!length) return seeded_bytes(input.element_type(), extents, random);
  return with_element_type(input.element_type(), [&]<class T> {
    return Tensor::generate<T>(extents, [&](std::span<T> out) {
      if constexpr (std::is_integral_v<T>) {
        const int bits = std::min(std::numeric_limits<T>::digits, 31);
        for (T& index : out) index = static_cast<T>(random.next(bits) % *length);
      }
    });
  });
}

}  // namespace graft::testing::detail
