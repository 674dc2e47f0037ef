#pragma once

// Random matrices that live on the host and on the device alike.

#include <doctest/doctest.h>

#include <cmath>
#include <graft/gemm/opencl.hpp>
#include <limits>
#include <random>
#include <vector>

namespace graft::test {

namespace opencl = gemm::opencl;
using gemm::Index;
using mlgo::Family;

/// Shared, so that each program is built once.
inline const opencl::Device& device() {
  static const auto* first = new opencl::Device();  // never destroyed: a driver may unload first
  return *first;
}

inline Index roll(Index sides) {
  static std::minstd_rand random;
  return static_cast<Index>(random() >> 8) % sides;
}

/// Floats are small whole numbers, whose sums of products are exact in any order, even in f16.
template <class T>
T random_value() {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(roll(256));
  } else {
    return T(static_cast<float>(roll(9) - 4));
  }
}

/// What fills the memory that no product may use.
template <class T>
T poison() {
  if constexpr (std::is_integral_v<T>) {
    return 113;
  } else {
    return T(std::numeric_limits<float>::quiet_NaN());
  }
}

template <class T>
std::vector<T> random_values(Index count) {
  std::vector<T> values(count);
  for (T& value : values) value = random_value<T>();
  return values;
}

enum class Layout { row_major, column_major, scattered, backwards };

inline Layout random_layout() { return static_cast<Layout>(roll(4)); }

/// Its buffer ends with its last element, so that Oclgrind sees any access beyond.
template <class T>
class Sample {
 public:
  Sample(Index rows, Index columns, Index batch = 1, Layout layout = Layout::row_major)
      : place_(lay_out(rows, columns, batch, layout)) {
    const bool is_empty = rows * columns * batch == 0;
    const auto extent = opencl::detail::extent_of("a sample", opencl::detail::view_of(place_));
    place_.offset = is_empty ? 0 : roll(2) * 3 - extent.lowest;
    memory_.assign(is_empty ? 0 : place_.offset + extent.highest + 1, poison<T>());
    for (Index i = 0; i < rows * columns * batch; ++i)
      on_host()(i / columns % rows, i % columns, i / columns / rows) = random_value<T>();
    send();
  }

  const opencl::Matrix<T>& on_device() const { return place_; }
  gemm::Matrix<T> on_host() {
    return {memory_.data() + place_.offset, place_.rows,  place_.columns,     place_.row_stride,
            place_.column_stride,           place_.batch, place_.batch_stride};
  }

  void spoil() {
    memory_.assign(memory_.size(), poison<T>());
    send();
  }

  /// The first place, gaps included, where the device's memory is not the host's. Empty if there is none.
  std::string difference() const {
    const Index size = std::ssize(memory_);
    std::vector<T> got(size);
    opencl::download(device(), {place_.buffer, 1, size}, gemm::Matrix{got.data(), 1, size});
    for (Index i = 0; i < size; ++i) {
      const auto is = static_cast<double>(got[i]), expected = static_cast<double>(memory_[i]);
      if (is != expected && !(std::isnan(is) && std::isnan(expected)))
        return detail::cat("element ", i, " is ", is, ", not ", expected);
    }
    return {};
  }

 private:
  static opencl::Matrix<T> lay_out(Index rows, Index columns, Index batch, Layout layout) {
    if (layout == Layout::column_major) return lay_out(columns, rows, batch, Layout::row_major).transposed();
    const Index step = layout == Layout::row_major ? 1 : layout == Layout::scattered ? 2 : -1;
    const Index row_stride = (columns + 1 + roll(2)) * step;
    return {{}, rows, columns, row_stride, step, batch, rows * row_stride + step * roll(2)};
  }

  void send() { place_.buffer = opencl::upload(device(), std::span<const T>(memory_)).buffer; }

  opencl::Matrix<T> place_;
  std::vector<T> memory_;
};

/// The same values at an offset in their buffer.
template <class T>
opencl::Span<T> upload_with_offset(std::span<const T> values) {
  std::vector<T> memory(2);
  memory.insert(memory.end(), values.begin(), values.end());
  return {opencl::upload(device(), std::span<const T>(memory)).buffer, std::ssize(values), 2};
}

/// A config as a table's leaf lists it, after its family.
inline opencl::Config native(unsigned m0, unsigned n0, unsigned k0) {
  return {mlgo::TreeType::config_native, Family::native, m0, n0, k0};
}

inline opencl::Config only_rhs(unsigned m0, unsigned n0, unsigned k0, unsigned h0, int interleave,
                               int transpose, int image) {
  return {mlgo::TreeType::config_reshaped_only_rhs,
          Family::reshaped_only_rhs,
          m0,
          n0,
          k0,
          0,
          h0,
          false,
          interleave != 0,
          transpose != 0,
          image != 0};
}

inline opencl::Config reshaped(unsigned m0, unsigned n0, unsigned k0, unsigned v0, unsigned h0,
                               int interleave_lhs, int interleave_rhs, int transpose, int image) {
  return {mlgo::TreeType::config_reshaped,
          Family::reshaped,
          m0,
          n0,
          k0,
          v0,
          h0,
          interleave_lhs != 0,
          interleave_rhs != 0,
          transpose != 0,
          image != 0};
}

inline opencl::Config work_group(unsigned m0, unsigned n0, unsigned k0, unsigned v0, unsigned h0) {
  return {mlgo::TreeType::config_work_group, Family::work_group, m0, n0, k0, v0, h0};
}

}  // namespace graft::test
