#pragma once

#include <graft/pattern/detail/tree.hpp>

namespace graft::detail::patterns {

/// Whether there are elements, and all are the number.
[[gnu::noinline]] inline bool all_elements_are(const Tensor& tensor, const NumberPattern& number) {
  const ElementType type = tensor.element_type();
  if (tensor.size() == 0 || !is_computable(type) || !number.range_in(type).holds(tensor.at(0))) return false;
  const std::span bytes = tensor.bytes();
  const auto width = static_cast<std::size_t>(bit_width(type) / 8);
  return std::memcmp(bytes.data(), bytes.data() + width, bytes.size() - width) == 0;
}

[[gnu::always_inline]] inline bool has_value(const Tensor& tensor, const NumberPattern& number) {
  const bool one_float = tensor.element_type() == ElementType::f32 && tensor.size() == 1;
  return one_float ? number.f32_range.holds(ElementView<float>(tensor.bytes())[0])
                   : all_elements_are(tensor, number);
}

/// Whether `user` would give the same result with a scalar in place of this constant.
[[gnu::noinline]] inline bool acts_as_scalar(const NodeData& constant, const NodeData* user) {
  const Shape& shape = constant.type.shape();
  if (shape.has_rank(0) || user == nullptr) return true;
  if (!has(user->op->traits, Traits::elementwise)) return shape.element_count().is(1);
  for (const Edge& sibling : user->inputs()) {
    if (sibling.value != nullptr && sibling.value->kind != NodeKind::constant &&
        broadcasts_into(shape, sibling.value->type.shape()))
      return true;
  }
  return false;
}

[[gnu::noinline]] inline bool has_integers(const Tensor& tensor, std::span<const std::int64_t> values) {
  if (!is_integral(tensor.element_type()) || tensor.rank() != 1 || tensor.size() != values.size())
    return false;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (tensor.at<std::int64_t>(i) != values[i]) return false;
  }
  return true;
}

}  // namespace graft::detail::patterns
