#pragma once

#include <array>
#include <cerrno>
#include <filesystem>
#include <graft/core/detail/file_kind.hpp>
#include <graft/core/detail/system/files.hpp>
#include <graft/core/error.hpp>
#include <graft/mlgo/detail/parser.hpp>
#include <graft/mlgo/fault.hpp>
#include <graft/mlgo/table.hpp>
#include <istream>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace graft::mlgo {
namespace detail {

struct TableStorage {
  std::string text;
  ParsedTable parsed;
  std::vector<Tree> trees;
};

[[gnu::cold]] inline Table load(std::string text, Mode mode, std::string_view source) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw ParseError(source, Fault::syntax, {}, "the text is UTF-16; save it as UTF-8");
  if (const std::string cause = graft::detail::wrong_kind(text, "an MLGO table"); !cause.empty())
    throw ParseError(source, Fault::syntax, {}, cause);
  const auto storage = std::make_shared<TableStorage>();
  storage->text = std::move(text);
  Parser(storage->text, mode, storage->parsed).read_file();
  if (const Diagnosis& diagnosis = storage->parsed.diagnosis; diagnosis.failed())
    throw ParseError(source, diagnosis.fault(), diagnosis.position(), diagnosis.cause());
  for (const ParsedTree& tree : storage->parsed.trees)
    storage->trees.emplace_back(tree.row).nodes = tree.nodes;
  return {TableView(storage->parsed.header, storage->trees), storage};
}

/// Reads instead of mapping, so that a pipe works too.
inline std::string contents_of(const std::filesystem::path& path) {
  const auto file = graft::detail::os::File::to_read(path, true);
  if (!file) throw graft::detail::file_error(path, "read");
  std::string text;
  std::array<char, 4096> chunk{};
  while (const auto size = file.read(chunk)) {
    if (size < 0) throw graft::detail::file_error(path, "read");
    text.append(chunk.data(), static_cast<std::size_t>(size));
  }
  return text;
}

}  // namespace detail

/// The table in `text`, which need not outlive it. Throws a ParseError.
inline Table parse(std::string_view text, Mode mode = Mode::forgiving) {
  return detail::load(std::string(text), mode, "");
}

/// The table in the rest of `stream`. Throws a ParseError, or an Error if the stream cannot be read.
inline Table read(std::istream& stream, Mode mode = Mode::forgiving) {
  if (!stream) graft::detail::fail("cannot read the stream");
  std::string text;
  std::array<char, 4096> chunk{};
  while (const std::streamsize size = stream.rdbuf()->sgetn(chunk.data(), chunk.size()))
    text.append(chunk.data(), static_cast<std::size_t>(size));
  return detail::load(std::move(text), mode, "");
}

/// The table in a file. Throws a ParseError, or an Error if the file cannot be read; both name the file.
inline Table read(const std::filesystem::path& path, Mode mode = Mode::forgiving) {
  return detail::load(detail::contents_of(path), mode, path.string());
}

}  // namespace graft::mlgo
