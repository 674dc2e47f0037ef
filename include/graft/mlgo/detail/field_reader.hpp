#pragma once

#include <cstdint>
#include <graft/mlgo/detail/decimal.hpp>
#include <graft/mlgo/detail/diagnosis.hpp>
#include <graft/mlgo/token_stream.hpp>
#include <graft/mlgo/vocabulary.hpp>
#include <span>
#include <string_view>
#include <type_traits>

namespace graft::mlgo::detail {

/// Reads tokens as typed fields. A field that does not fit is reported, and reads as zero.
class FieldReader {
 public:
  constexpr FieldReader(std::string_view text, Mode mode, Diagnosis& diagnosis)
      : tokens_(text, mode), forgiving_(mode == Mode::forgiving), diagnosis_(diagnosis) {}

  constexpr const Token& next() const { return tokens_.peek(); }

  /// Takes the next token if it is this keyword.
  template <std::size_t Size>
  constexpr bool accept(const char (&keyword)[Size]) {
    if (next().text.size() != Size - 1 || !next_is(keyword, Size - 1, forgiving_)) return false;
    tokens_.take();
    return true;
  }

  template <std::size_t Size>
  constexpr void expect(const char (&keyword)[Size]) {
    if (!accept(keyword)) unexpected("'", keyword, "'");
  }

  template <Keyword Enum>
  constexpr Enum keyword() {
    constexpr bool is_feature = std::is_same_v<Enum, Feature>;
    std::span<const std::string_view> words = spellings<Enum>;
    if constexpr (requires { is_strict(Enum()); }) {
      while (!forgiving_ && !is_strict(static_cast<Enum>(words.size() - 1)))
        words = words.first(words.size() - 1);
    }
    // Clang counts each call against a constant's limit, and an iterator makes many.
    const std::string_view* const first = words.data();
    const std::size_t size = next().text.size();
    for (const auto *word = first, *end = first + words.size(); word != end; ++word) {
      const char* const letters = word->data();
      if (word->size() != size || !next_is(letters, size, forgiving_ || is_feature)) continue;
      tokens_.take();
      return static_cast<Enum>(word - first);
    }
    const Fault fault = is_feature && next().kind == TokenKind::word ? Fault::unknown_feature : Fault::syntax;
    diagnosis_.report(fault, next().position, "expected ", words, ", found ", next());
    return {};
  }

  constexpr std::string_view word(const char* meaning) {
    if (next().kind != TokenKind::word) unexpected(meaning);
    return tokens_.take().text;
  }

  /// Saturates as Arm Compute Library's signed integers do.
  constexpr std::uint32_t integer(const char* meaning) {
    if (next().kind != TokenKind::integer) {
      unexpected("a whole number for ", meaning);
      return 0;
    }
    constexpr std::uint64_t largest = 0x7fffffff;
    const std::string_view digits = tokens_.take().text;
    std::uint64_t value = 0;
    for (const char digit : digits) {
      value = value * 10 + static_cast<std::uint64_t>(digit - '0');
      if (value > largest) return largest;
    }
    return static_cast<std::uint32_t>(value);
  }

  constexpr bool flag(const char* meaning) { return integer(meaning) != 0; }

  constexpr float threshold() {
    if (next().kind == TokenKind::decimal || (forgiving_ && next().kind == TokenKind::integer))
      return nearest_float(tokens_.take().text);
    unexpected(forgiving_ ? "a threshold without a sign" : "a threshold with a decimal point and no sign");
    return 0;
  }

  /// Reports that the next token is not what the parts describe.
  template <class... Parts>
  constexpr void unexpected(const Parts&... wanted) {
    diagnosis_.report(Fault::syntax, next().position, "expected ", wanted..., ", found ", next());
  }

 private:
  /// The next token has this size.
  constexpr bool next_is(const char* keyword, std::size_t size, bool any_case) const {
    const char* text = next().text.data();
    std::size_t i = 0;
    while (i < size && (text[i] == keyword[i] ||
                        (any_case && text[i] >= 'A' && text[i] <= 'Z' && text[i] - 'A' + 'a' == keyword[i])))
      ++i;
    return i == size;
  }

  TokenStream tokens_;
  bool forgiving_;
  Diagnosis& diagnosis_;
};

}  // namespace graft::mlgo::detail
