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

/// Constant weights of f16 or bf16.
struct HalfMatrix {
  Constant weights;
  bool is_turned = false;

  static bool widens(Node call) {
    return (call.is<op::Cast>() || call.is<op::Dequantize>()) && call.element_type() == ElementType::f32 &&
           legal::detail::is_half(call.input(0));
  }

  static std::optional<HalfMatrix> behind(Node factor, bool is_turned = false) {
    if (factor.is_interpreted()) return {};
    if (passes::detail::order_of(factor) == Extents{1, 0}) return behind(factor.input(0), !is_turned);
    if (widens(factor)) return behind(factor.input(0), is_turned);
    const auto weights = factor.as<Constant>();
    if (!legal::detail::is_half(weights) || weights->rank() != 2 || weights->size() == 0) return {};
    return HalfMatrix{weights, is_turned};
  }
};

/// Whether a Gather can take its rows as they are stored: halves, or bytes with a scale for each row.
inline bool is_stored_table(Node table) {
  if (HalfMatrix::widens(table)) return table.input(0).is<Constant>() && !table.is_interpreted();
  const auto matrix = table.is<op::DequantizeLinear>() ? StoredMatrix::behind(table, true) : std::nullopt;
  return matrix && bit_width(matrix->levels().element_type()) == 8 && matrix->reals->block_size == 0 &&
         table.element_type() == ElementType::f32 && table.input(1).element_type() == ElementType::f32;
}

/// Whether each user multiplies by it as it is stored, perhaps by way of a Cast or a Transpose, or takes
/// rows.
inline bool is_only_read_as_stored(Node weights) {
  const std::vector<Use> uses = weights.users();
  return std::all_of(uses.begin(), uses.end(), [&](const Use& use) {
    if (use.user.is<op::Transpose>()) return !weights.is<op::Transpose>() && is_only_read_as_stored(use.user);
    if (use.user.is<op::Cast>())
      return weights.is<op::DequantizeLinear>() && is_only_read_as_stored(use.user);
    if (const auto gather = use.user.as<op::Gather>())
      return use.index == 0 && gather->axis == 0 && is_stored_table(weights);
    const auto gemm = use.user.as<op::Gemm>();
    const auto product = use.user.as<op::TransposedMatMul>();
    const bool is_dense = use.user.is<op::FullyConnected>();
    return use.index == 1 && (gemm || product || is_dense || use.user.is<op::MatMul>()) &&
           (HalfMatrix::behind(weights) ||
            StoredMatrix::behind(weights,
                                 is_dense || (gemm && gemm->trans_b) || (product && product->transpose_b)));
  });
}

}  // namespace graft::detail::fast
