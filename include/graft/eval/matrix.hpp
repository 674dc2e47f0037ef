#pragma once

#include <graft/eval/detail/copy.hpp>
#include <graft/eval/detail/elementwise.hpp>
#include <graft/eval/detail/multiply.hpp>
#include <graft/ops/matrix.hpp>

namespace graft {
namespace detail::eval {

/// The extents before the last two.
inline Extents batch_extents(const Tensor& matrices) {
  return *batch_shape(Shape(matrices.extents())).extents();
}

template <class T>
void multiply_batches(const Tensor& a, const Tensor& b, T* out) {
  const ProductSize size{a.rank() > 1 ? a.extents()[a.rank() - 2] : 1, a.extents().back(),
                         b.rank() > 1 ? b.extents().back() : 1};
  const Extents batch = *broadcast(Shape(batch_extents(a)), Shape(batch_extents(b))).extents();
  const auto layout = [&](const Tensor& factor) {
    return broadcast_layout(batch_extents(factor), batch.size());
  };
  for (Rows row(batch, {layout(a), layout(b)}); row; row.next()) {
    for (std::int64_t i = 0; i < row.length(); ++i) {
      add_product(elements<T>(a) + (row.offset(0) + i * row.step(0)) * size.rows * size.depth, size.depth,
                  elements<T>(b) + (row.offset(1) + i * row.step(1)) * size.depth * size.columns,
                  out + (row.start() + i) * size.rows * size.columns, size);
    }
  }
}

/// NumPy's matmul of operands that are known to fit, in their wide type.
inline Tensor matrix_product(const Tensor& a, const Tensor& b, const Extents& extents) {
  const Tensor product = with_wide(a.element_type(), [&]<class Wide> {
    using T = Wrapping<Wide>;
    return make_tensor<T>(extents, [&](T* out) {
      std::fill_n(out, element_count(extents), T{0});
      multiply_batches(cast(a, element_type_of<T>), cast(b, element_type_of<T>), out);
    });
  });
  return cast(product, wide_type(a.element_type()));
}

/// With the last two axes swapped if `swap` is set and there are two.
inline Tensor swapped_factor(const Tensor& matrices, bool swap) {
  if (!swap || matrices.rank() < 2) return matrices;
  Extents perm = first_axes(matrices.rank());
  std::swap(perm[perm.size() - 2], perm.back());
  return transposed(matrices, perm);
}

/// For a tensor of a wide type.
inline Tensor scaled(const Tensor& tensor, float factor) {
  if (factor == 1) return tensor;
  const ElementType type = is_floating(tensor.element_type()) ? tensor.element_type() : ElementType::f64;
  return cast(combine<Times>(cast(tensor, type), Tensor::filled(type, {}, factor)), tensor.element_type());
}

}  // namespace detail::eval

namespace op {

inline Tensor evaluate(const MatMul& op, Inputs x) {
  return detail::eval::cast(detail::eval::matrix_product(x[0], x[1], result_extents(op, x)),
                            x[0].element_type());
}

inline Tensor evaluate(const TransposedMatMul& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const Tensor a = detail::eval::swapped_factor(x[0], op.transpose_a);
  const Tensor b = detail::eval::swapped_factor(x[1], op.transpose_b);
  return detail::eval::cast(detail::eval::matrix_product(a, b, extents), x[0].element_type());
}

inline Tensor evaluate(const Gemm& op, Inputs x) {
  const Extents extents = result_extents(op, x);
  const Tensor a = op.trans_a ? detail::eval::transposed(x[0], {}) : x[0];
  const Tensor b = op.trans_b ? detail::eval::transposed(x[1], {}) : x[1];
  Tensor result = detail::eval::scaled(detail::eval::matrix_product(a, b, extents), op.alpha);
  if (x[2] && op.beta != 0)
    result = detail::eval::combine<detail::eval::Plus>(
        result, detail::eval::scaled(detail::eval::widened(x[2]), op.beta));
  return detail::eval::cast(result, x[0].element_type());
}

}  // namespace op
}  // namespace graft
