#pragma once

// Message building without {fmt}, one call to which costs seconds of compile time in every file that
// writes a rule.

#include <array>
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

/// A name from a file, in quotes and with control characters escaped, so that a message stays one line.
inline std::string quote(std::string_view name) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string out = "'";
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < 0x20 || byte == 0x7f) {
      out.append("\\x").append(1, hex[byte / 16]).append(1, hex[byte % 16]);
    } else {
      out += c;
    }
  }
  return out + "'";
}

}  // namespace graft::detail
