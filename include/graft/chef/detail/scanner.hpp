#pragma once

// The tokens of protobuf's text format.

#include <graft/chef/detail/mistake.hpp>

namespace graft::chef::detail {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_word_character(char c) {
  return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

inline void append_utf8(std::uint32_t code, std::string& out) {
  const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr std::uint32_t lead[] = {0, 0xc0, 0xe0, 0xf0};
  out += static_cast<char>(lead[trailing] | (code >> (6 * trailing)));
  for (int i = trailing - 1; i >= 0; --i) out += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3f));
}

/// Always stands at a token, or at the end. What it gives are views of the recipe.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) { skip_blanks(); }

  std::string_view rest() const { return rest_; }
  bool at_end() const { return rest_.empty(); }
  bool at_string() const { return rest_.starts_with('"') || rest_.starts_with('\''); }

  bool accept(char symbol) {
    if (!rest_.starts_with(symbol)) return false;
    take(1);
    return true;
  }

  /// A name or an unsigned number; empty if neither is next.
  std::string_view word() {
    const bool is_number = !at_end() && (is_digit(rest_[0]) || rest_[0] == '.');
    std::size_t length = 0;
    for (; length < rest_.size(); ++length) {
      const char c = rest_[length];
      const bool in_number =
          is_number && (c == '.' || ((c == '-' || c == '+') && (rest_[length - 1] | 0x20) == 'e'));
      if (!is_word_character(c) && !in_number) break;
    }
    return take(length);
  }

  /// Adjacent literals, whose value is appended to `out`.
  std::string_view string(std::string& out) {
    const char* const start = rest_.data();
    const char* end = start;
    for (; at_string(); skip_blanks()) {
      literal(out);
      end = rest_.data();
    }
    return {start, end};
  }

  [[noreturn]] void expected(std::string_view what) const {
    if (at_end()) refuse(rest_, "expected ", what, ", but the recipe ends");
    if (rest_.starts_with("//") || rest_.starts_with("/*")) refuse(rest_, "comments start with '#'");
    if (at_string()) refuse(rest_, "expected ", what, ", not a string");
    if ((rest_[0] & 0x80) != 0)
      refuse(rest_, "expected ", what,
             ", not a character outside ASCII, such as a curly quote or a no-break space");
    const std::string_view next = Scanner(*this).word();
    refuse(rest_, "expected ", what, ", not ", excerpt(next.empty() ? rest_.substr(0, 1) : next));
  }

 private:
  std::string_view take(std::size_t length) {
    const std::string_view token = rest_.substr(0, length);
    rest_.remove_prefix(length);
    skip_blanks();
    return token;
  }

  void skip_blanks() {
    while (!at_end() && (is_blank(rest_[0]) || rest_[0] == '#'))
      rest_.remove_prefix(rest_[0] == '#' ? std::min(rest_.find_first_of("\r\n"), rest_.size()) : 1);
  }

  void literal(std::string& out) {
    const std::string_view start = rest_;
    for (rest_.remove_prefix(1); !rest_.starts_with(start[0]);) {
      if (at_end() || rest_[0] == '\n') refuse(start, "this string is not closed on its line");
      if (rest_[0] == '\\') {
        escape(out);
      } else {
        out += rest_[0];
        rest_.remove_prefix(1);
      }
    }
    rest_.remove_prefix(1);
  }

  void escape(std::string& out) {
    constexpr std::string_view letters = "abfnrtv\\?'\"";
    constexpr std::string_view meanings = "\a\b\f\n\r\t\v\\?'\"";
    const std::string_view start = rest_;
    const char letter = rest_.size() > 1 ? rest_[1] : '\0';
    if (const std::size_t index = letters.find(letter); index != std::string_view::npos) {
      out += meanings[index];
      rest_.remove_prefix(2);
    } else if (letter == 'x' || letter == 'X') {
      out += static_cast<char>(digits(2, 1, 2, 16));
    } else if (letter == 'u' || letter == 'U') {
      std::uint32_t code = letter == 'u' ? digits(2, 4, 4, 16) : digits(2, 8, 8, 16);
      if (code >> 10 == 0x36 && rest_.starts_with("\\u")) {
        const std::uint32_t low = digits(2, 4, 4, 16);
        if (low >> 10 == 0x37) code = 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff);
      }
      if (code > 0x10ffff || code >> 11 == 0x1b) refuse(start, "this escape is not a Unicode character");
      append_utf8(code, out);
    } else {
      out += static_cast<char>(digits(1, 1, 3, 8));
    }
  }

  /// The number in an escape, after a prefix of the given length.
  std::uint32_t digits(std::size_t prefix, std::size_t least, std::size_t most, int base) {
    const std::string_view text = rest_.substr(prefix, most);
    std::uint32_t value = 0;
    const auto count = static_cast<std::size_t>(
        std::from_chars(text.data(), text.data() + text.size(), value, base).ptr - text.data());
    if (count < least) refuse(rest_, "bad escape in a string; write a backslash as \\\\");
    rest_.remove_prefix(prefix + count);
    return value;
  }

  std::string_view rest_;
};

}  // namespace graft::chef::detail
