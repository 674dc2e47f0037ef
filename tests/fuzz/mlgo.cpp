#include <graft/mlgo/dot.hpp>
#include <graft/mlgo/embed.hpp>
#include <graft/mlgo/read.hpp>

#include "harness.hpp"

namespace {

/// Only the forgiving mode knows some words, such as `bf16`, so a table is read back in the mode that it
/// needed.
void use_table(const graft::mlgo::Table& table, graft::mlgo::Mode mode) {
  using namespace graft::mlgo;
  for (const Tree& tree : table.trees()) {
    for (const Sizes& sizes :
         {Sizes{0, 0, 0, 0}, Sizes{1, 512, 0, 1}, Sizes{64, 3, 9, 2}, Sizes{~0U, ~0U, 1, ~0U}})
      table.query(tree.type, tree.device, tree.data_type, sizes);
  }
  to_dot(table);
  to_header(table, "table");
  fuzz::must_accept("reading back",
                    [&] { fuzz::require(parse(to_string(table), mode) == table, "the table changed"); });
}

}  // namespace

extern "C" int fuzz_mlgo(const std::uint8_t* data, std::size_t size) {
  using graft::mlgo::Mode;
  const std::string_view text = fuzz::text_of(data, size);
  const bool is_strict = fuzz::accepts([&] { graft::mlgo::parse(text, Mode::strict); });
  const bool is_valid = fuzz::accepts([&] {
    use_table(graft::mlgo::parse(text, Mode::forgiving), is_strict ? Mode::strict : Mode::forgiving);
  });
  // Strict mode lets a word hold a carriage return, which otherwise ends the line.
  fuzz::require(is_valid || !is_strict || text.find('\r') != std::string_view::npos,
                "only strict mode accepts the table");
  return 0;
}
