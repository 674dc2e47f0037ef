#pragma once

#include <graft/core/error.hpp>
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

/// Keywords, and names that the header or any program has a use for.
inline constexpr std::string_view taken_names =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t"
    " class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue"
    " decltype default delete do double dynamic_cast else enum explicit export extern false float for friend"
    " goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private"
    " protected public register reinterpret_cast requires return short signed sizeof static static_assert"
    " static_cast struct switch template this thread_local throw true try typedef typeid typename union"
    " unsigned using virtual void volatile wchar_t while xor xor_eq graft main std NULL errno"
    " typeof linux unix size_t ptrdiff_t stdin stdout stderr EOF ";

inline void check_constant_name(std::string_view name) {
  using namespace graft::detail;
  const std::string lower = lower_case(name);
  if (name.empty() || (name[0] >= '0' && name[0] <= '9') ||
      lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos)
    fail(quote(name), " is not a C++ identifier");
  if (taken_names.find(cat(" ", name, " ")) != std::string_view::npos || name.starts_with("__") ||
      (name[0] == '_' && name.size() > 1 && name[1] != lower[1]))
    fail(quote(name), " is reserved in C++");
}

}  // namespace detail

/// A C++ header that defines the constant `name` as the compiled table. Throws an Error if a constant
/// cannot have that name.
inline std::string to_header(const TableView& table, std::string_view name) {
  detail::check_constant_name(name);
  return graft::detail::cat(
      "// Generated from an MLGO table. Change that, not this.\n#pragma once\n\n"
      "#include <graft/mlgo/compile.hpp>\n\ninline constexpr auto ",
      name, " = ::graft::mlgo::compile<", detail::string_literals(to_string(table)), ">;\n");
}

}  // namespace graft::mlgo
