#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace graft::mlgo {

/// How much a reader accepts.
enum class Mode : std::uint8_t {
  /// Also accepts a UTF-8 byte order mark, any line ends, thresholds without a decimal point, keywords in any
  /// case, and the data types and family that Arm Compute Library lacks.
  forgiving,
  /// Accepts only what Arm Compute Library does.
  strict,
};

/// A place in the text. Both count from 1, and columns are bytes.
struct Position {
  std::size_t line = 1;
  std::size_t column = 1;

  constexpr bool operator==(const Position&) const = default;
};

/// A `decimal` has a point, and `end` stands past the text.
enum class TokenKind : std::uint8_t { word, integer, decimal, open_bracket, close_bracket, end };

/// A piece of the text, which it points into.
struct Token {
  TokenKind kind = TokenKind::end;
  std::string_view text{};
  Position position{};
};

/// Splits .mlgo text into tokens. A word runs up to a comma, a bracket or the end of the line, so it may hold
/// spaces. A number needs nothing after it. Past the text, every token is `end`.
class TokenStream {
 public:
  /// `text` must outlive the stream and its tokens.
  constexpr explicit TokenStream(std::string_view text, Mode mode = Mode::forgiving)
      : text_(text.data()), size_(text.size()), line_end_(mode == Mode::strict ? '\n' : '\r') {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (mode == Mode::forgiving && text.starts_with(byte_order_mark))
      offset_ = line_start_ = byte_order_mark.size();
    scan();
  }

  /// The token that `take` would return.
  constexpr const Token& peek() const { return next_; }

  /// The token `distance` places after that one.
  constexpr Token peek(std::size_t distance) const {
    TokenStream ahead = *this;
    for (; distance > 0 && ahead.next_.kind != TokenKind::end; --distance) ahead.scan();
    return ahead.next_;
  }

  /// Gives the next token, and moves past it.
  constexpr Token take() {
    const Token token = next_;
    scan();
    return token;
  }

 private:
  // Compilers limit the steps of a constant expression, so these loops make no call for each byte, and the
  // usual separators have a loop of one statement.
  constexpr void scan() {
    while (offset_ < size_ && (text_[offset_] == ',' || text_[offset_] == ' ')) ++offset_;
    if (offset_ < size_ && text_[offset_] <= '\r') skip_separators();
    next_.position = {line_, offset_ - line_start_ + 1};
    const std::size_t start = offset_;
    if (offset_ == size_) {
      next_.kind = TokenKind::end;
    } else if (const char first = text_[offset_]; first == '[' || first == ']') {
      next_.kind = first == '[' ? TokenKind::open_bracket : TokenKind::close_bracket;
      ++offset_;
    } else if (first == '.' || (first >= '0' && first <= '9')) {
      scan_number();
    } else {
      scan_word();
    }
    next_.text = {text_ + start, offset_ - start};
  }

  constexpr void skip_separators() {
    for (; offset_ < size_; ++offset_) {
      const char c = text_[offset_];
      if (c == '\n' || (c == line_end_ && (offset_ + 1 == size_ || text_[offset_ + 1] != '\n'))) {
        ++line_;
        line_start_ = offset_ + 1;
      } else if (c != ',' && c != ' ' && (c < '\t' || c > '\r')) {
        return;
      }
    }
  }

  constexpr void skip_digits() {
    while (offset_ < size_ && text_[offset_] >= '0' && text_[offset_] <= '9') ++offset_;
  }

  constexpr void scan_number() {
    skip_digits();
    next_.kind = TokenKind::integer;
    if (offset_ == size_ || text_[offset_] != '.') return;
    ++offset_;
    skip_digits();
    next_.kind = TokenKind::decimal;
  }

  constexpr void scan_word() {
    next_.kind = TokenKind::word;
    while (offset_ < size_ && text_[offset_] != ',' && text_[offset_] != '\n' &&
           text_[offset_] != line_end_ && text_[offset_] != '[' && text_[offset_] != ']')
      ++offset_;
    while (text_[offset_ - 1] == ' ' || (text_[offset_ - 1] >= '\t' && text_[offset_ - 1] <= '\r')) --offset_;
  }

  const char* text_;
  std::size_t size_;
  /// What ends a line besides a line feed.
  char line_end_;
  std::size_t offset_ = 0;
  std::size_t line_ = 1;
  std::size_t line_start_ = 0;
  Token next_;
};

}  // namespace graft::mlgo
