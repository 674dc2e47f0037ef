#pragma once

// The list of shapes that a person types or a spreadsheet saves.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <graft/core/detail/file_kind.hpp>
#include <graft/core/detail/system/reals.hpp>
#include <graft/gemm/tuning/detail/rows.hpp>
#include <graft/gemm/tuning/problem.hpp>
#include <graft/mlgo/read.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace graft::gemm::tuning {
namespace detail {

/// Where each value is in a row.
struct Columns {
  static constexpr std::size_t absent = std::string::npos;

  /// Of m, n, k and the batch.
  std::array<std::size_t, 4> sizes{0, 1, 2, 3};
  std::size_t packed = 4;
  std::size_t count = 5;
};

/// None unless the row names m, n and k.
inline std::optional<Columns> heading_of(const Row& row) {
  const auto place = [&](std::initializer_list<std::string_view> names) {
    const auto found = std::find_first_of(row.fields.begin(), row.fields.end(), names.begin(), names.end());
    return found == row.fields.end() ? Columns::absent : static_cast<std::size_t>(found - row.fields.begin());
  };
  const Columns columns{{place({"m"}), place({"n"}), place({"k"}),
                         place({"b", "batch", "batches", "batch size", "batch_size"})},
                        place({"packed"}),
                        row.width};
  if (std::max({columns.sizes[0], columns.sizes[1], columns.sizes[2]}) == Columns::absent)
    return std::nullopt;
  return columns;
}

/// Notes, marks of the file's own format, and a spreadsheet's sums.
inline bool is_aside(const Row& row) {
  const std::string& first = row.fields.front();
  // NumPy writes its heading as a comment. One that only repeats the usual order changes nothing.
  if (row.is_comment) {
    const auto heading = heading_of(row);
    if (!heading) return true;
    const auto& places = heading->sizes;
    const bool has_only_sizes = row.fields.size() == (places[3] == Columns::absent ? 3 : 4);
    return !has_only_sizes || (places[0] == 0 && places[1] == 1 && places[2] == 2);
  }
  return first.starts_with("sep=") || first.starts_with("```") || first == "total" || first == "totals";
}

/// "512", "512.0" or "5.12e+02". "1.000" and "024" may come from thousands, so they are refused.
inline Index size_of(std::string_view name, std::string_view field) {
  double size = 0;
  const auto parsed = graft::detail::os::from_chars(field.data(), field.data() + field.size(), size);
  const bool is_number = parsed.ptr == field.data() + field.size();
  if (!is_number || !(size >= 1 && size <= largest_size) || size != std::floor(size) ||
      field.starts_with('0') || field.ends_with(".000"))
    fail(name, " must be a whole number from 1 to ", largest_size, " in plain digits, not ",
         graft::detail::quote(field.substr(0, 40)));
  return static_cast<Index>(size);
}

inline PackedAhead packed_of(std::string_view field) {
  if (field == "a") return PackedAhead::a;
  if (field == "b") return PackedAhead::b;
  if (!field.empty() && field != "neither")
    fail("the packed operand must be a, b or neither, not ", graft::detail::quote(field.substr(0, 40)));
  return PackedAhead::neither;
}

inline Problem problem_of(const Row& row, const Columns& columns) {
  if (row.has_open_quote) fail("a quote is not closed on its line");
  if (row.fields.size() > columns.count)
    fail("there are ", row.fields.size(), " fields for ", columns.count, " columns");
  const auto field = [&](std::size_t column) {
    return column < row.fields.size() ? std::string_view(row.fields[column]) : "";
  };
  const std::string_view batch = field(columns.sizes[3]);
  return {size_of("m", field(columns.sizes[0])), size_of("n", field(columns.sizes[1])),
          size_of("k", field(columns.sizes[2])), batch.empty() ? 1 : size_of("the batch", batch),
          packed_of(field(columns.packed))};
}

inline std::vector<Problem> problems_in(std::string_view text, const std::string& source) {
  if (const std::string cause = graft::detail::wrong_kind(text, "a list of shapes"); !cause.empty())
    throw Error(source, cause);
  if (text.find('\0') != std::string_view::npos)
    throw Error(source, "this is not plain text; save it as UTF-8");
  std::vector<Row> rows = rows_of(text);
  std::erase_if(rows, is_aside);
  const auto is_heading = [](const Row& row) { return heading_of(row).has_value(); };
  auto row = std::find_if(rows.begin(), rows.end(), is_heading);
  // What stands above a heading is a title, unless it starts like a shape.
  row = std::find_if(rows.begin(), row,
                     [&](const Row& above) { return row == rows.end() || starts_with_number(above); });
  Columns columns;
  std::vector<Problem> problems;
  for (; row != rows.end(); ++row) {
    try {
      if (const auto heading = heading_of(*row)) {
        columns = *heading;
      } else if (const Problem problem = problem_of(*row, columns); !contains(problems, problem)) {
        problems.push_back(problem);
      }
    } catch (const Error& error) {
      throw error.within(cat(source, ":", row->line));
    }
  }
  if (problems.empty()) throw Error(source, "there are no shapes; each line should be M,N,K or M,N,K,B");
  return problems;
}

}  // namespace detail

/// The distinct problems in a file with one on each line: m, n, k, and optionally the batch and the packed
/// operand. With a heading line, the columns may be in any order, and other columns are ignored. An Error
/// names the file and the line.
///
/// Commas, semicolons, tabs or spaces separate the fields, and `128x768x64` works too. `#` starts a comment,
/// and a row named `Total` is skipped. Sizes have no thousands separators.
inline std::vector<Problem> read_problems(const std::filesystem::path& path) {
  return detail::problems_in(mlgo::detail::contents_of(path), path.string());
}

}  // namespace graft::gemm::tuning
