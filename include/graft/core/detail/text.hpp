#pragma once

// Message building without {fmt}, one call to which costs seconds of compile time in every file that
// writes a rule.

#include <array>
#include <bit>
#include <charconv>
#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>

namespace graft::detail {

/// Text, a number, or anything with a `to_string` beside it.
template <class T>
std::string text_of(const T& value) {
  if constexpr (std::convertible_to<const T&, std::string_view>) {
    return std::string(std::string_view(value));
  } else if constexpr (std::same_as<T, char>) {
    return std::string(1, value);
  } else if constexpr (std::same_as<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::is_arithmetic_v<T>) {
    std::array<char, 32> digits{};
    return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
  } else {
    return std::string(to_string(value));
  }
}

/// One part of a message, rendered late so that each call site stays a few stores.
class Piece {
 public:
  Piece(const char* text) : value_(text), append_(&append_literal) {}
  template <class T>
  Piece(const T& value) : value_(&value), append_(&append_value<T>) {}

  void append_to(std::string& out) const { append_(out, value_); }

 private:
  static void append_literal(std::string& out, const void* text) { out += static_cast<const char*>(text); }
  template <class T>
  static void append_value(std::string& out, const void* value) {
    out += text_of(*static_cast<const T*>(value));
  }

  const void* value_;
  void (*append_)(std::string&, const void*);
};

[[gnu::noinline]] inline std::string concatenate(std::initializer_list<Piece> pieces) {
  std::string out;
  for (const Piece& piece : pieces) piece.append_to(out);
  return out;
}

template <class... Parts>
std::string cat(const Parts&... parts) {
  return concatenate({Piece(parts)...});
}

template <class Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  std::string out;
  std::string_view gap;
  for (const auto& item : items) {
    out.append(gap).append(text_of(item));
    gap = separator;
  }
  return out;
}

/// Of ASCII letters alone, whatever the locale.
constexpr char lower_case(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = lower_case(c);
  return lower;
}

/// The bytes of the first character, or 0 if that is a control character, a line break or not UTF-8.
constexpr std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7fU >> length);
  for (const char c : text.substr(1, length - 1)) {
    if ((c & 0xc0) != 0x80) return 0;
    code = code << 6 | static_cast<char32_t>(c & 0x3f);
  }
  constexpr std::array<char32_t, 3> least{0xa0, 0x800, 0x10000};
  const bool is_character = code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) && (code | 1) != 0xffff;
  return is_character && code >= least[length - 2] && code != 0x2028 && code != 0x2029 ? length : 0;
}

/// One line of valid UTF-8, with \xNN for each byte that cannot be shown.
[[gnu::noinline]] inline std::string printable(std::string_view text) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string out;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    const auto byte = static_cast<unsigned char>(text[0]);
    if (length == 0) out.append("\\x").append(1, hex[byte / 16]).append(1, hex[byte % 16]);
    out += text.substr(0, length);
    text.remove_prefix(length == 0 ? 1 : length);
  }
  return out;
}

/// A name from a file, printable and in quotes.
inline std::string quote(std::string_view name) { return cat("'", printable(name), "'"); }

}  // namespace graft::detail
