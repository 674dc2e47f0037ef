#pragma once

#include <graft/gemm/packed.hpp>

namespace graft::gemm::detail {

/// Whether an Engine of T takes operands of U: its own type, or for bytes, either signedness.
template <class U, class T>
concept OperandOf = std::same_as<KernelType<std::remove_const_t<U>>, KernelType<T>>;

/// A parameter that takes a matrix or a packed operand. It refers to its argument, so do not keep one.
template <class T, Side Which>
class Operand {
 public:
  template <OperandOf<T> U>
  Operand(const Matrix<U>& matrix)
      : matrix_(reinterpret<const KernelType<T>>(matrix)), is_signed_(std::is_signed_v<U>) {}

  template <OperandOf<T> U>
  Operand(const Packed<U, Which>& packed)
      : matrix_{.rows = packed.rows(), .columns = packed.columns(), .batch = packed.batch()},
        panels_(packed.panels_),
        packed_for_(packed.device_),
        is_signed_(std::is_signed_v<U>) {}

 private:
  friend class gemm::Engine<T>;

  Matrix<const KernelType<T>> matrix_;
  Panels panels_;
  std::string_view packed_for_;
  bool is_signed_ = false;
};

}  // namespace graft::gemm::detail
