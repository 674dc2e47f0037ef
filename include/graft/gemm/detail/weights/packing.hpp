#pragma once

#include <algorithm>
#include <graft/gemm/detail/buffer.hpp>
#include <graft/gemm/detail/checks.hpp>
#include <graft/gemm/detail/weights/layout.hpp>
#include <graft/gemm/quantized_weights.hpp>
#include <numeric>

namespace graft::gemm::detail {

/// Zeroed room for panels of `units`. Each takes up an odd number, since several are read side by side.
inline Panels allocate_panels(Index units, Index columns, Index batch, Buffer& memory) {
  Panels panels;
  panels.line_size = (units | 1) * unit_size / panel_columns;
  panels.item_size = round_up(columns, panel_columns) * panels.line_size;
  const Index size = panels.item_size * batch + unit_size;  // a kernel may read a little past a unit
  memory = allocate(size);
  std::fill_n(memory.get(), size, std::byte{});
  panels.data = memory.get();
  return panels;
}

template <ShortFloat T>
Panels pack_short_floats(const Source<T>& b, Buffer& memory) {
  const Panels panels = allocate_panels(round_up(b.rows, least_block) / 2, b.columns, b.batch, memory);
  for (Index item = 0; item < b.batch && b.rows > 0; ++item) {
    for (Index column = 0; column < b.columns; column += panel_columns) {
      std::byte* panel = memory.get() + item * panels.item_size + column * panels.line_size;
      copy_to_rows(part_of(b, item, 0, b.rows, column, std::min(panel_columns, b.columns - column)), panel,
                   panel_columns);
      for (Index step = 0; std::is_same_v<T, BFloat16> && step < b.rows; step += 2, panel += unit_size) {
        const auto rows = load_unaligned<std::array<std::uint16_t, 2 * panel_columns>>(panel);
        for (std::size_t i = 0; i < panel_columns; ++i)
          store_unaligned(panel + 4 * i, std::array{rows[i], rows[panel_columns + i]});
      }
    }
  }
  return panels;
}

class QuantizedPacker {
 public:
  explicit QuantizedPacker(const QuantizedWeights& b) : b_(b) {
    check();
    // A longer block is stored as several, which also keeps sums of bytes within 32 bits.
    coding_.block = is_one_block()                  ? largest_block
                    : b.block_size <= largest_block ? b.block_size
                                                    : std::gcd(b.block_size, largest_block);
    for (Index column = 0; column < b.columns; ++column) {
      for (Index block = 0; block < source_blocks(); ++block)
        coding_.has_zero_points = off_center(block, column) != 0 || coding_.has_zero_points;
    }
  }

  Panels pack(Buffer& memory) const {
    const Index blocks = divide_up(b_.rows, coding_.block);
    const Index units = round_up(b_.rows, least_block) / unit_steps() + blocks +
                        (coding_.has_zero_points ? divide_up(blocks, 4) : 0);
    Panels panels = allocate_panels(units, b_.columns, 1, memory);
    panels.coding = coding_;
    for (Index column = 0; column < b_.columns; ++column) {
      const Index lane = column % panel_columns;
      std::byte* words = memory.get() + (column - lane) * panels.line_size + 4 * lane;
      for (Index block = 0; block < blocks; ++block) pack_block(block, column, words);
    }
    return panels;
  }

 private:
  bool is_one_block() const { return b_.block_size == 0 || b_.block_size >= b_.rows; }
  Index source_blocks() const {
    return is_one_block() ? std::min<Index>(b_.rows, 1) : divide_up(b_.rows, b_.block_size);
  }
  Index unit_steps() const { return 32 / b_.bits; }
  int center() const { return 1 << (b_.bits - 1); }

  void check() const {
    if (b_.bits != 4 && b_.bits != 8) fail("weights have 4 or 8 bits, not ", b_.bits);
    const Matrix<const Byte> shape{static_cast<const Byte*>(b_.data), b_.rows, b_.columns};
    check_sizes("B", shape);
    check_data("B", shape);
    if (b_.row_stride < 0 || b_.column_stride < 0) fail("quantised weights cannot have a negative stride");
    if (!is_one_block() && (b_.block_size < 0 || b_.block_size % least_block != 0))
      fail("a block has a multiple of 16 rows, or all of them, and not ", b_.block_size);
    if (is_empty(shape)) return;
    check_for_each_block("scales", b_.scales);
    if (b_.zero_points.data != nullptr) check_for_each_block("zero points", b_.zero_points);
  }

  template <class T>
  void check_for_each_block(const char* name, const Matrix<T>& values) const {
    if (values.rows != source_blocks() || values.columns != b_.columns || values.data == nullptr)
      fail("the ", name, " must be ", source_blocks(), "x", b_.columns,
           ", one for each block of each column, and are ",
           values.data != nullptr ? graft::detail::cat(values.rows, "x", values.columns) : "missing");
  }

  /// How far a zero point lies from the middle of the weights' range.
  int off_center(Index block, Index column) const {
    int zero = b_.zero_point;
    if (b_.zero_points.data != nullptr) {
      zero = b_.zero_points(block, column);
      if (b_.is_signed && zero >= 128) zero -= 256;
    }
    const int lowest = b_.is_signed ? -center() : 0;
    if (zero < lowest || zero >= lowest + 2 * center())
      fail("B's zero points must be from ", lowest, " to ", lowest + 2 * center() - 1, ", not ", zero);
    return zero - lowest - center();
  }

  void pack_block(Index block, Index column, std::byte* words) const {
    const Range steps = Range{0, b_.rows}.piece(block * coding_.block, coding_.block);
    const Index source_block = is_one_block() ? 0 : steps.begin / b_.block_size;
    if (coding_.has_zero_points)
      words[zero_points_offset(coding_, unit_steps(), block) + block % 4] =
          static_cast<std::byte>(off_center(source_block, column));
    words += scales_offset(coding_, unit_steps(), block);
    store_unaligned(words, b_.scales(source_block, column));
    const std::uint32_t flip = !b_.is_signed ? 0 : b_.bits == 4 ? 0x88888888 : 0x80808080;
    for (Index step = steps.begin; step < steps.end; step += unit_steps())
      store_unaligned(words += unit_size, word_of(steps.piece(step, unit_steps()), column) ^ flip);
  }

  std::uint32_t word_of(Range steps, Index column) const {
    const auto* bytes = static_cast<const Byte*>(b_.data);
    Index bit = (steps.begin * b_.row_stride + column * b_.column_stride) * b_.bits;
    if (b_.row_stride == 1 && bit % 8 == 0 && steps.size() == unit_steps())
      return load_unaligned<std::uint32_t>(bytes + bit / 8);
    std::uint32_t word = 0;
    for (Index i = 0; i < steps.size(); ++i, bit += b_.row_stride * b_.bits)
      word |= (std::uint32_t{bytes[bit / 8]} >> bit % 8 & ((1U << b_.bits) - 1)) << i * b_.bits;
    return word;
  }

  const QuantizedWeights& b_;
  WeightCoding coding_;
};

inline Panels pack_quantized(const QuantizedWeights& b, Buffer& memory) {
  return QuantizedPacker(b).pack(memory);
}

}  // namespace graft::gemm::detail
