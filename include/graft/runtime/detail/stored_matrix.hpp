#pragma once

#include <graft/legalize/detail/definitions/small_weights.hpp>
#include <graft/legalize/rules/types.hpp>

namespace graft::detail::fast {

/// Dequantised constants that the kernels for small weights can multiply by.
struct StoredMatrix {
  Call<op::DequantizeLinear> reals;
  /// Whether it is stored as [filters, depth].
  bool is_turned = false;

  /// For a product's right factor, which may be transposed or widened on the way.
  static std::optional<StoredMatrix> behind(Node factor, bool is_turned = false) {
    if (factor.is_interpreted()) return {};
    if (passes::detail::order_of(factor) == Extents{1, 0}) return behind(factor.input(0), !is_turned);
    if (factor.is<op::Cast>() && factor.element_type() == ElementType::f32 &&
        legal::detail::is_half(factor.input(0)))
      return behind(factor.input(0), is_turned);
    const StoredMatrix matrix{factor.as<op::DequantizeLinear>(), is_turned};
    return matrix.reals && matrix.fits_kernels() ? std::optional(matrix) : std::nullopt;
  }

  const Tensor& levels() const { return *reals.input(0).as<Constant>(); }
  const Tensor& scales() const { return *reals.input(1).as<Constant>(); }
  /// One byte, a byte for each scale, or no tensor.
  Tensor zero_points() const {
    return reals.input(2) ? unpacked_integers(*reals.input(2).as<Constant>()) : Tensor();
  }

  std::int64_t depth() const { return levels().extents()[is_turned ? 1 : 0]; }
  std::int64_t filters() const { return levels().extents()[is_turned ? 0 : 1]; }
  std::int64_t blocks() const { return reals->block_size > 0 ? (depth() - 1) / reals->block_size + 1 : 1; }
  bool is_signed() const {
    return levels().element_type() == ElementType::i8 || levels().element_type() == ElementType::i4;
  }

 private:
  bool fits_kernels() const {
    const Node zeros = reals.input(2);
    if (!reals.input(0).is<Constant>() || !reals.input(1).is<Constant>() || (zeros && !zeros.is<Constant>()))
      return false;
    const ElementType type = levels().element_type();
    if (levels().rank() != 2 || levels().size() == 0 ||
        (!is_signed() && type != ElementType::u8 && type != ElementType::u4) ||
        !is_floating(scales().element_type()) || !is_computable(scales().element_type()) ||
        (zeros && (zeros.element_type() != type ||
                   (zeros.shape() != reals.input(1).shape() && !passes::detail::is_one_element(zeros)))))
      return false;
    const std::int64_t depth_axis = is_turned ? 1 : 0, axis = reals->axis < 0 ? reals->axis + 2 : reals->axis;
    if (reals->block_size == 0)
      return scales().size() == 1 || (axis == 1 - depth_axis && scales().extents() == Extents{filters()});
    return reals->block_size > 0 && reals->block_size % 16 == 0 && axis == depth_axis &&
           scales().extents() == (is_turned ? Extents{filters(), blocks()} : Extents{blocks(), filters()});
  }
};

/// Whether each user multiplies by it as a StoredMatrix, perhaps by way of a Cast or a Transpose.
inline bool is_only_multiplied_by(Node weights) {
  const std::vector<Use> uses = weights.users();
  return std::all_of(uses.begin(), uses.end(), [&](const Use& use) {
    if (use.user.is<op::Transpose>()) return !weights.is<op::Transpose>() && is_only_multiplied_by(use.user);
    if (use.user.is<op::Cast>()) return weights.is<op::DequantizeLinear>() && is_only_multiplied_by(use.user);
    const auto gemm = use.user.as<op::Gemm>();
    const auto product = use.user.as<op::TransposedMatMul>();
    const bool is_dense = use.user.is<op::FullyConnected>();
    return use.index == 1 && (gemm || product || is_dense || use.user.is<op::MatMul>()) &&
           StoredMatrix::behind(weights,
                                is_dense || (gemm && gemm->trans_b) || (product && product->transpose_b));
  });
}

}  // namespace graft::detail::fast
