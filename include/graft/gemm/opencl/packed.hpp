#pragma once

#include <graft/gemm/opencl/choice.hpp>
#include <graft/gemm/opencl/detail/product.hpp>
#include <utility>

namespace graft::gemm::opencl {

template <class T>
class Engine;

/// A B that an Engine has laid out on its device. It is immutable, needs nothing of its source, and copies
/// share their contents.
template <class T>
class PackedB {
 public:
  Index rows() const { return shape_.rows; }
  Index columns() const { return shape_.columns; }
  Index batch() const { return shape_.batch; }
  /// The kernel that it was packed for, which serves any number of rows of A.
  const Choice& choice() const { return choice_; }

 private:
  template <class>
  friend class Engine;

  PackedB(detail::View shape, Choice choice, detail::Input input)
      : shape_(std::move(shape)), choice_(std::move(choice)), input_(std::move(input)) {}

  /// Only its sizes are set.
  detail::View shape_;
  Choice choice_;
  detail::Input input_;
};

}  // namespace graft::gemm::opencl
