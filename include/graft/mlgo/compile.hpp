#pragma once

#include <graft/core/fixed_string.hpp>
#include <graft/mlgo/detail/compilation.hpp>
#include <graft/mlgo/table.hpp>

namespace graft::mlgo {

/// A table that the compiler has read. The type holds it all, so an object can be a template argument.
template <FixedString Source, Mode ReadMode = Mode::forgiving>
struct CompiledTable {
  static_assert(detail::Compilation<Source, ReadMode>::Verdict::reported);

  /// Valid for as long as the program runs.
  static constexpr TableView view() { return detail::Compilation<Source, ReadMode>::view; }
  constexpr operator TableView() const { return view(); }

  /// As `TableView::query`.
  static constexpr std::optional<Answer> query(TreeType type, std::string_view device, DataType data_type,
                                               const Sizes& sizes) {
    return view().query(type, device, data_type, sizes);
  }
};

/// A table that the compiler reads: `constexpr auto table = mlgo::compile<R"(<header> ...)">;`. A bad table
/// fails a static assertion, whose message holds the place and the cause, as in
/// `BadTable<AtLine<9>, AtColumn<1>, "tree 0 has no node 7">`.
template <FixedString Source, Mode ReadMode = Mode::forgiving>
inline constexpr CompiledTable<Source, ReadMode> compile{};

}  // namespace graft::mlgo
