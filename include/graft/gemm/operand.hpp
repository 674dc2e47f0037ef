#pragma once

#include <graft/core/error.hpp>
#include <graft/gemm/choice.hpp>
#include <graft/gemm/detail/buffer.hpp>
#include <graft/gemm/detail/selector.hpp>
#include <graft/gemm/matrix.hpp>
#include <memory>

namespace graft::gemm {

/// Which factor of A * B.
enum class Side : bool { a, b };

template <class T>
class Engine;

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
    one.panels_ = {panels_, panels_.get() + index * item_size_};
    one.shape_.batch = 1;
    return one;
  }

 private:
  friend class Engine<T>;

  /// Only its sizes are set.
  Matrix<const T> shape_;
  std::shared_ptr<const T> panels_;
  Index line_size_ = 0;
  Index item_size_ = 0;
  detail::Selection<T> selection_;
};

/// Serves any number of columns of B, with the kernel that it was packed for.
template <class T>
using PackedA = Packed<T, Side::a>;

/// Serves any number of rows of A, with any tile of its instruction set.
template <class T>
using PackedB = Packed<T, Side::b>;

/// A parameter that takes a matrix or a packed operand. It refers to its argument, so do not keep one.
template <class T, Side Which>
class Operand {
 public:
  Operand(const Matrix<const T>& matrix) : matrix_(matrix) {}
  Operand(const Matrix<T>& matrix) : matrix_(matrix) {}
  Operand(const Packed<T, Which>& packed)
      : matrix_{.rows = packed.rows(), .columns = packed.columns(), .batch = packed.batch()},
        packed_(&packed) {}

 private:
  friend class Engine<T>;

  Matrix<const T> matrix_;
  const Packed<T, Which>* packed_ = nullptr;
};

}  // namespace graft::gemm
