#pragma once

#include <graft/core/error.hpp>
#include <graft/gemm/detail/product.hpp>
#include <graft/gemm/instruction_set.hpp>
#include <graft/gemm/matrix.hpp>
#include <memory>

namespace graft::gemm {

/// Which factor of A * B.
enum class Side : bool { a, b };

template <class T>
class Engine;

namespace detail {
template <class T, Side Which>
class Operand;
}

/// An operand that an Engine has laid out for its kernels. It is immutable, needs nothing of its source, and
/// copies share their contents.
template <class T, Side Which>
class Packed {
 public:
  /// A matrix of no rows and no columns.
  Packed() = default;

  Index rows() const { return shape_.rows; }
  Index columns() const { return shape_.columns; }
  Index batch() const { return shape_.batch; }

  /// One matrix of the batch, without a copy.
  Packed item(Index index) const {
    if (index < 0 || index >= batch()) graft::detail::fail("a batch of ", batch(), " has no item ", index);
    Packed one = *this;
    one.panels_.data += index * panels_.item_size;
    one.shape_.batch = 1;
    return one;
  }

  /// `count` matrices of the batch, without a copy.
  Packed items(Index first, Index count) const {
    Packed some = item(first);
    if (count < 1 || count > batch() - first)
      graft::detail::fail("a batch of ", batch(), " does not have ", count, " items from item ", first);
    some.shape_.batch = count;
    return some;
  }

  /// `count` columns of an f32 or bf16 B, without a copy. `first` must be a multiple of 16.
  Packed slice(Index first, Index count) const
    requires(Which == Side::b && (std::same_as<T, float> || std::same_as<T, BFloat16>))
  {
    if (first < 0 || count < 0 || first > columns() - count || first % detail::max_lanes != 0)
      graft::detail::fail("cannot take ", count, " columns from column ", first, " of ", columns());
    Packed part = *this;
    part.panels_.data += first * panels_.line_size;
    part.shape_.columns = count;
    return part;
  }

 private:
  template <class>
  friend class Engine;
  template <class, Side>
  friend class detail::Operand;

  /// Only its sizes are set.
  Matrix<const T> shape_;
  std::shared_ptr<const std::byte> memory_;
  detail::Panels panels_;
  std::string_view device_;
};

/// Serves any number of columns of B, with any tile of its instruction set.
template <class T>
using PackedA = Packed<T, Side::a>;

/// Serves any number of rows of A, with any tile of its instruction set.
template <class T>
using PackedB = Packed<T, Side::b>;

}  // namespace graft::gemm
