#pragma once

// The kernels multiply raw bytes. With zero points za and zb, the true sum is theirs plus a term for the
// column, -za * sum(B), and one for the row, -zb * (sum(A) - k * za). Flipping an operand's top bit moves its
// values and its zero point alike.

#include <array>
#include <graft/gemm/detail/line_sums.hpp>
#include <graft/gemm/detail/staged_output.hpp>

namespace graft::gemm::detail {

inline void subtract_zero_point_early(Product<Byte>& product) {
  Recoding& recoding = product.a.recoding;
  if (product.format().subtracts_a_zero_point && !product.a.is_packed())
    recoding.zero_point = static_cast<Byte>(product.result.epilogue.a_zero_point ^ recoding.flip);
}

template <std::same_as<Byte> T>
class Output<T> {
 public:
  Output(const Product<T>& product, const Blocking& blocking)
      : product_(product),
        epilogue_(product.result.epilogue),
        width_(round_up(blocking.open_columns, max_lanes)),
        sums_(product, blocking, (4 * width_ + blocking.rows) * sum_size),
        column_sums_(reinterpret_cast<std::uint32_t*>(sums_.extra())),
        column_terms_(column_sums_ + width_),
        mantissas_(reinterpret_cast<std::int32_t*>(column_terms_ + width_)),
        shifts_(mantissas_ + width_),
        row_terms_(column_terms_ + 3 * width_),
        a_zero_(epilogue_.a_zero_point + shift_of(product.a)),
        a_zero_left_(a_zero_ - product.a.recoding.zero_point),
        b_zero_(epilogue_.b_zero_point + shift_of(product.b)) {
    const std::int32_t lowest = product.result.is_signed ? -128 : 0;
    finish_.sums_row_stride = sums_.row_stride();
    finish_.zero_point = epilogue_.c_zero_point;
    finish_.minimum = std::clamp(epilogue_.minimum, lowest, lowest + 255);
    finish_.maximum = std::clamp(epilogue_.maximum, lowest, lowest + 255);
  }

  void open(Index item, Range rows, Range columns) {
    sums_.open(item, rows, columns);
    std::fill_n(column_sums_, 2 * width_, 0U);
    if (product_.b.is_packed()) copy_sums(product_.b, columns, column_sums_);
    prepare_row_terms(rows);
    if (product_.result.c.data) prepare_multipliers(columns);
  }

  void start_pass(Range steps, TileJob& job) { sums_.start_pass(steps, job); }

  /// The sums of B's columns are a product with a row of ones, made while the block is in the cache.
  void start_block(Strip strip, BForm form, TileJob job) {
    static constexpr auto ones = [] {
      std::array<std::byte, usual_depth * max_lanes> bytes{};  // enough for a stack
      bytes.fill(std::byte{1});
      return bytes;
    }();
    const Range columns = strip.columns;
    const Index first = columns.begin - sums_.columns().begin;
    if (a_zero_left_ != 0 && !product_.b.is_packed()) {
      job.a = job.next_a = ones.data();
      job.rows = 1;
      job.a_recoding = {};
      job.sums = reinterpret_cast<std::byte*>(column_sums_ + first);
      strip.functions = product_.kernel.functions[0][form];
      run_vectors(strip, product_.kernel, job);
    }
    if (!sums_.is_last_pass()) return;
    const auto bias = values_of_item(epilogue_.column_bias, product_.sizes.n, sums_.item());
    for (Index i = 0; i < columns.size(); ++i)
      column_terms_[first + i] =
          (bias.empty() ? 0 : bias[columns.begin + i]) - a_zero_left_ * column_sums_[first + i];
  }

  void run(const Strip& strip, TileJob& job) {
    finish_.sums = static_cast<const std::uint32_t*>(sums_.run(strip, job));
    if (!sums_.is_last_pass()) return;
    const Index column = strip.columns.begin - sums_.columns().begin;
    finish_.c = sums_.part_of(product_.result.c, strip);
    finish_.wide_c = sums_.part_of(product_.result.wide_c, strip);
    finish_.column_terms = column_terms_ + column;
    finish_.row_terms = row_terms_ + (strip.rows.begin - sums_.rows().begin);
    finish_.row_multipliers = row_multipliers_.empty() ? nullptr : &row_multipliers_[strip.rows.begin];
    finish_.column_mantissas = mantissas_ + column;
    finish_.column_shifts = shifts_ + column;
    product_.routines().finish(finish_);
  }

 private:
  /// What the kernel's value of an element exceeds its true one by.
  static std::int32_t shift_of(const Input<T>& input) {
    return input.is_signed ? input.recoding.flip : -input.recoding.flip;
  }

  /// Takes the line sums of an operand that is packed ahead, as the kernel sees its values.
  void copy_sums(const Input<T>& input, Range lines, std::uint32_t* to) const {
    const Bytes sums = input.packed_item(sums_.item()) + input.panels.sums_offset;
    const auto shift = static_cast<std::uint32_t>(product_.sizes.k * shift_of(input));
    for (Index line = lines.begin; line < lines.end; ++line)
      *to++ = load_unaligned<std::uint32_t>(sums + line * sum_size) + shift;
  }

  void prepare_row_terms(Range rows) {
    const Input<T>& a = product_.a;
    const auto depth = static_cast<std::uint32_t>(product_.sizes.k);
    std::uint32_t zero_sum = depth * a_zero_;
    if (a.is_packed()) {
      copy_sums(a, rows, row_terms_);
    } else if (b_zero_ != 0 && product_.sizes.k > 0) {
      sum_rows(part_of(a.matrix, sums_.item(), rows.begin, rows.size(), 0, product_.sizes.k), a.is_signed,
               row_terms_);
      zero_sum = depth * epilogue_.a_zero_point;
    } else {
      std::fill_n(row_terms_, rows.size(), zero_sum);
    }
    const auto bias = values_of_item(epilogue_.row_bias, product_.sizes.m, sums_.item());
    for (Index i = 0; i < rows.size(); ++i)
      row_terms_[i] = (bias.empty() ? 0 : bias[rows.begin + i]) - b_zero_ * (row_terms_[i] - zero_sum);
  }

  void prepare_multipliers(Range columns) {
    row_multipliers_ = values_of_item(epilogue_.row_multipliers, product_.sizes.m, sums_.item());
    if (!row_multipliers_.empty()) return;
    std::int32_t least_shift = 1;
    const auto each = values_of_item(epilogue_.column_multipliers, product_.sizes.n, sums_.item());
    for (Index i = 0; i < round_up(columns.size(), max_lanes); ++i) {
      const Multiplier multiplier =
          each.empty() ? epilogue_.multiplier : each[std::min(columns.begin + i, columns.end - 1)];
      mantissas_[i] = multiplier.mantissa();
      shifts_[i] = multiplier.shift();
      least_shift = std::min(least_shift, multiplier.shift());
    }
    finish_.scaling = scaling_for(least_shift, finish_.minimum, finish_.zero_point);
  }

  const Product<T>& product_;
  const Requantization& epilogue_;
  const Index width_;
  StagedSums<T> sums_;
  std::uint32_t* const column_sums_;
  std::uint32_t* const column_terms_;
  std::int32_t* const mantissas_;
  std::int32_t* const shifts_;
  std::uint32_t* const row_terms_;
  /// The zero points as the kernel sees them.
  const std::uint32_t a_zero_;
  /// What the conversion of A has not subtracted already.
  const std::uint32_t a_zero_left_;
  const std::uint32_t b_zero_;
  std::span<const Multiplier> row_multipliers_;
  FinishJob<T> finish_;
};

}  // namespace graft::gemm::detail
