#pragma once

// Moving elements by their width alone, whatever their type.

#include <algorithm>
#include <cstring>
#include <graft/eval/detail/cast.hpp>
#include <graft/eval/detail/rows.hpp>
#include <graft/ops/detail/movement.hpp>
#include <utility>

namespace graft::detail::eval {

/// In bytes. Throws for strings and for types that are packed.
inline std::int64_t element_width(const Tensor& tensor) {
  if (bit_width(tensor.element_type()) < 8) fail_element_type(tensor.element_type());
  return bit_width(tensor.element_type()) / 8;
}

/// A new tensor of the element type of `like`, whose bytes `fill(std::byte*)` writes unless it is empty.
template <class Fill>
Tensor make_like(const Tensor& like, const Extents& extents, const Fill& fill) {
  element_width(like);
  return make_tensor<std::byte>(extents, fill, like.element_type());
}

/// Calls `visit(width)`, with a constant for the usual widths so that a memcpy of that many bytes is one
/// move.
template <class Visit>
void with_width(std::int64_t width, const Visit& visit) {
  switch (width) {
    case 1: return visit(std::integral_constant<std::int64_t, 1>());
    case 4: return visit(std::integral_constant<std::int64_t, 4>());
    case 8: return visit(std::integral_constant<std::int64_t, 8>());
    default: return visit(width);
  }
}

inline void copy_bytes(std::byte* to, const std::byte* from, std::int64_t count) {
  std::memcpy(to, from, static_cast<std::size_t>(count));
}

/// The elements that `layout` picks.
[[gnu::noinline]] inline Tensor copy_strided(const Tensor& source, const Extents& extents,
                                             const Layout& layout) {
  return make_like(source, extents, [&](std::byte* out) {
    with_width(element_width(source), [&](auto width) {
      for (Rows row(extents, {layout}); row; row.next()) {
        std::byte* to = out + row.start() * width;
        const std::byte* from = source.bytes().data() + row.offset(0) * width;
        const std::int64_t length = row.length();
        const std::int64_t step = row.step(0);
        if (step == 1) {
          copy_bytes(to, from, length * width);
        } else {
          for (std::int64_t i = 0; i < length; ++i)
            copy_bytes(to + i * width, from + i * step * width, width);
        }
      }
    });
  });
}

/// `source` repeated to fill extents that it broadcasts to.
inline Tensor expanded(const Tensor& source, const Extents& extents) {
  if (source.size() == element_count(extents)) return source.reshaped(extents);
  return copy_strided(source, extents, broadcast_layout(source.extents(), extents.size()));
}

inline Tensor transposed(const Tensor& source, const std::vector<std::int64_t>& perm) {
  Extents extents;
  for (const std::size_t axis : permutation(perm, source.rank())) extents.push_back(source.extents()[axis]);
  return copy_strided(source, extents, transposed_layout(source.extents(), perm));
}

/// The tensor as [before, after, axis], so that each run along `axis` is a row.
inline Tensor with_axis_last(const Tensor& source, std::size_t axis) {
  const Extents& extents = source.extents();
  const std::int64_t before = size_between(extents, 0, axis);
  const std::int64_t after = size_between(extents, axis + 1);
  if (after == 1) return source.reshaped({before, 1, extents[axis]});
  return transposed(source.reshaped({before, extents[axis], after}), {0, 2, 1});
}

/// The slices along `axis` at `indices`, which must be in range. Index -1 stands for a slice full of `fill`.
[[gnu::noinline]] inline Tensor take(const Tensor& source, std::size_t axis,
                                     const std::vector<std::int64_t>& indices, const Tensor& fill = {}) {
  Extents extents = source.extents();
  const std::int64_t size = std::exchange(extents[axis], std::ssize(indices));
  return make_like(source, extents, [&](std::byte* out) {
    const std::int64_t slice_size = size_between(extents, axis + 1);
    const std::int64_t block_count = size_between(extents, 0, axis);
    const Tensor filler = fill ? expanded(fill.reshaped({}), {slice_size}) : Tensor();
    with_width(slice_size * element_width(source), [&](auto width) {
      for (std::int64_t block = 0; block < block_count; ++block) {
        const std::byte* from = source.bytes().data() + block * size * width;
        for (const std::int64_t index : indices) {
          copy_bytes(out, index < 0 ? filler.bytes().data() : from + index * width, width);
          out += width;
        }
      }
    });
  });
}

}  // namespace graft::detail::eval
