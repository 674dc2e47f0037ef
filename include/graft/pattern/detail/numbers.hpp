#pragma once

#include <graft/pattern/detail/tree.hpp>

namespace graft::detail {

/// How far a constant of `type` may be from `value`, relatively, and still spell it.
constexpr double default_tolerance(double value, ElementType type) {
  // Whole numbers, halves and the like can be written exactly, so 1.000001 is not 1.
  const double scaled = value * 256;
  const bool is_short =
      scaled > 1e15 || scaled < -1e15 || scaled == static_cast<double>(static_cast<std::int64_t>(scaled));
  if (is_short) return 0;
  switch (type) {
    case ElementType::f16: return 0x1p-11;
    case ElementType::bf16: return 0x1p-8;
    case ElementType::f32: return 2.5e-6;  // six significant digits, as in 0.166667
    case ElementType::f64: return 1e-15;
    default: return 0;
  }
}

/// Whether there are elements, and all are the number.
[[gnu::noinline]] inline bool has_value(const Tensor& tensor, const NumberPattern& number) {
  const ElementType type = tensor.element_type();
  if (tensor.size() == 0 || !is_computable(type)) return false;
  const std::span bytes = tensor.bytes();
  const auto width = static_cast<std::size_t>(bit_width(type) / 8);
  const double found = type == ElementType::f32 ? ElementView<float>(bytes)[0] : tensor.at(0);
  if (found != number.value) {
    const double tolerance = number.tolerance < 0 ? default_tolerance(number.value, type) : number.tolerance;
    if (!(__builtin_fabs(found / number.value - 1) <= tolerance)) return false;
  }
  return tensor.size() == 1 || std::memcmp(bytes.data(), bytes.data() + width, bytes.size() - width) == 0;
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

}  // namespace graft::detail
