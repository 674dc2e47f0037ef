#pragma once

#include <array>
#include <cstddef>
#include <graft/mlgo/fault.hpp>
#include <graft/mlgo/token_stream.hpp>
#include <span>
#include <string_view>

namespace graft::mlgo::detail {

/// The first fault found in a table. It is a value because a constant expression cannot catch.
class Diagnosis {
 public:
  /// The cause is the parts in a row. Faults after the first are its echoes, and are dropped.
  template <class... Parts>
  constexpr void report(Fault fault, Position position, const Parts&... cause) {
    if (failed()) return;
    fault_ = fault;
    position_ = position;
    (append(cause), ...);
  }

  constexpr bool failed() const { return size_ != 0; }
  constexpr Fault fault() const { return fault_; }
  constexpr Position position() const { return position_; }
  constexpr std::string_view cause() const { return {cause_.data(), size_}; }

 private:
  constexpr void put(char c) {
    if (size_ < cause_.size()) cause_[size_++] = c;
  }

  constexpr void append(std::string_view text) {
    for (const char c : text) put(c);
  }

  constexpr void append(std::size_t number) {
    if (number >= 10) append(number / 10);
    put(static_cast<char>('0' + number % 10));
  }

  constexpr void append(std::span<const std::string_view> choices) {
    for (std::size_t i = 0; i < choices.size(); ++i) {
      if (i > 0) append(i + 1 == choices.size() ? " or " : ", ");
      append_quoted(choices[i]);
    }
  }

  constexpr void append(const Token& token) {
    if (token.kind == TokenKind::end) return append("the end of the text");
    append_quoted(token.text);
  }

  constexpr void append_quoted(std::string_view text) {
    constexpr std::size_t longest = 32;
    constexpr std::string_view hex = "0123456789abcdef";
    put('\'');
    for (const char c : text.substr(0, longest)) {
      if (const auto byte = static_cast<unsigned char>(c); byte >= 0x20 && byte < 0x7f) {
        put(c);
      } else {
        for (const char escaped : {'\\', 'x', hex[byte / 16], hex[byte % 16]}) put(escaped);
      }
    }
    append(text.size() > longest ? "...'" : "'");
  }

  Fault fault_ = Fault::syntax;
  Position position_;
  std::array<char, 256> cause_{};
  std::size_t size_ = 0;
};

}  // namespace graft::mlgo::detail
