#pragma once

#include <algorithm>
#include <graft/core/detail/text.hpp>
#include <string>
#include <string_view>

namespace graft::detail {

/// A Graphviz string that shows `text` as it is. Long lines are broken, since Graphviz cannot lay them out.
inline std::string dot_string(std::string_view text) {
  constexpr std::size_t longest_line = 200;
  std::string out = "\"";
  for (std::size_t column = 0; !text.empty();) {
    if (text[0] == '\n' || ++column > longest_line) {
      out += "\\n";
      column = 0;
      if (text[0] == '\n') text.remove_prefix(1);
      continue;
    }
    const std::string_view character = text.substr(0, std::max<std::size_t>(printable_length(text), 1));
    for (const char c : printable(character)) {
      if (c == '"' || c == '\\') out += '\\';
      out += c;
      if (c == '&') out += "amp;";
    }
    text.remove_prefix(character.size());
  }
  return out + '"';
}

}  // namespace graft::detail
