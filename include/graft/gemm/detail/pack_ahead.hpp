#pragma once

#include <graft/gemm/detail/buffer.hpp>
#include <graft/gemm/detail/line_sums.hpp>
#include <graft/gemm/detail/product.hpp>

namespace graft::gemm::detail {

/// What to XOR into an operand's bytes to give them the signedness that the kernel takes.
template <class T>
Byte flip_for(const Format& format, bool is_a, bool is_signed) {
  return std::is_same_v<T, Byte> && is_signed != (!is_a || format.signed_a) ? 0x80 : 0;
}

/// Packs a whole operand into `memory`, in a layout that suits every tile: B's panels are one vector wide.
template <class T>
Panels pack_ahead(const Routines<T>& routines, const Source<T>& source, bool is_a, bool is_signed,
                  Buffer& memory) {
  const Format& format = is_a ? routines.format : routines.ahead_format;
  const Source<T> lines = is_a ? source : source.transposed();
  Panels panels;
  panels.line_size = is_a ? a_line_size<T>(format, lines.columns) : b_line_size<T>(format, lines.columns);
  panels.sums_offset = round_up(lines.rows, is_a ? format.stack : format.lanes) * panels.line_size;
  const Index sums_size = std::is_same_v<T, Byte> ? lines.rows * sum_size : 0;
  panels.item_size = round_up(panels.sums_offset + sums_size, cache_line_bytes);
  memory = allocate(panels.item_size * source.batch);
  panels.data = memory.get();

  for (Index item = 0; item < source.batch; ++item) {
    std::byte* to = memory.get() + item * panels.item_size;
    if (source.rows == 0 || source.columns == 0) {
      std::fill_n(to + panels.sums_offset, sums_size, std::byte{});
      continue;
    }
    const Source<T> matrix = part_of(source, item, 0, source.rows, 0, source.columns);
    (is_a ? routines.pack_a
          : routines.pack_b_ahead)({matrix, to, panels.line_size, 1, {flip_for<T>(format, is_a, is_signed)}});
    if constexpr (std::is_same_v<T, Byte>)
      sum_rows(is_a ? matrix : matrix.transposed(), is_signed,
               reinterpret_cast<std::uint32_t*>(to + panels.sums_offset));
  }
  return panels;
}

}  // namespace graft::gemm::detail
