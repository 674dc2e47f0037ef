#pragma once

#include <graft/core/detail/text.hpp>
#include <graft/mlgo/write.hpp>
#include <string>
#include <string_view>

namespace graft::mlgo {
namespace detail {

/// One C++ string literal for each line. They are not raw, since a device name may hold any bytes.
inline std::string string_literals(std::string_view text) {
  std::string out;
  bool starts_line = true;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (starts_line) out += "\n    \"";
    starts_line = c == '\n';
    if (c == '\n') {
      out += "\\n\"";
    } else if (byte < ' ' || byte > '~' || c == '"' || c == '\\' || c == '?') {
      out += graft::detail::cat("\\", byte / 64, byte / 8 % 8, byte % 8);
    } else {
      out += c;
    }
  }
  return out;
}

}  // namespace detail

/// A C++ header that defines the constant `name` as the compiled table.
inline std::string to_header(const TableView& table, std::string_view name) {
  return graft::detail::cat(
      "// Generated from an MLGO table. Change that, not this.\n#pragma once\n\n"
      "#include <graft/mlgo/compile.hpp>\n\ninline constexpr auto ",
      name, " = ::graft::mlgo::compile<", detail::string_literals(to_string(table)), ">;\n");
}

}  // namespace graft::mlgo
