#include <array>
#include <charconv>
#include <graft/core/output_file.hpp>
#include <graft/mlgo/dot.hpp>
#include <graft/mlgo/embed.hpp>
#include <graft/mlgo/read.hpp>

#include "keyword.hpp"
#include "output.hpp"
#include "table_commands.hpp"

namespace cli {
namespace {

namespace mlgo = graft::mlgo;

mlgo::Sizes sizes_in(const std::string& shape) {
  std::array<std::uint32_t, 4> sizes{0, 0, 0, 1};
  const char* next = shape.data();
  const char* const end = next + shape.size();
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    while (next != end && *next == ' ') ++next;
    const auto [rest, failure] = std::from_chars(next, end, sizes[i]);
    if (failure == std::errc() && rest == end && i >= 2) return {sizes[0], sizes[1], sizes[2], sizes[3]};
    if (failure != std::errc() || rest == end || *rest != ',') break;
    next = rest + 1;
  }
  throw UsageError("--shape must be M,N,K or M,N,K,B, each from 0 to 4294967295, not '" + shape + "'");
}

std::string header_for(const mlgo::Table& table, const std::string& name) try {
  return to_header(table, name);
} catch (const graft::Error& error) {
  throw UsageError(std::string("--name: ") + error.what());
}

}  // namespace

CheckTableResult check_table(const CheckTableArguments& arguments) {
  CheckTableResult result;
  try {
    result.table = mlgo::read(arguments.table, arguments.strict ? mlgo::Mode::strict : mlgo::Mode::forgiving);
    if (arguments.dot) result.dot = to_dot(result.table);
  } catch (const mlgo::ParseError& refusal) {
    result.refusal = refusal;
  }
  return result;
}

QueryResult query_table(const QueryArguments& arguments) {
  const auto type = keyword<mlgo::TreeType>(
      "--type", arguments.tree_type,
      "gemm-type, gemm-config-native, gemm-config-reshaped-only-rhs or gemm-config-reshaped");
  const mlgo::DataType data_type = data_type_named(arguments.data_type);
  const mlgo::Sizes sizes = sizes_in(arguments.shape);
  return {mlgo::read(arguments.table).query(type, arguments.device, data_type, sizes)};
}

EmbedResult embed_table(const EmbedArguments& arguments) {
  constexpr std::size_t most_for_any_compiler = 40 << 10;
  require_distinct(arguments.table, arguments.output);
  const mlgo::Table table = mlgo::read(arguments.table);
  const std::string header = header_for(table, arguments.name);
  graft::OutputFile file(arguments.output);
  file.write(header);
  file.commit();
  if (to_string(table).size() > most_for_any_compiler)
    print_problem("warning",
                  "a table over 40 KB may need a higher -fconstexpr-steps or -fconstexpr-ops-limit");
  return {arguments.output, arguments.name};
}

}  // namespace cli
