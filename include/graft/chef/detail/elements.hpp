#pragma once

// One element of a constant, as a filler's arg and as stored bits.

#include <cmath>
#include <graft/chef/detail/keywords.hpp>
#include <graft/chef/detail/scanner.hpp>
#include <graft/core/detail/system/reals.hpp>
#include <graft/core/half.hpp>

namespace graft::chef::detail {

/// Elements of any fixed width. Of two four-bit ones, the first lies in the low half of their byte.
inline Bits load_element(const TensorType& type, std::string_view data, std::size_t index) {
  if (type.bits == 4) return (data[index / 2] >> (index % 2 * 4)) & 0xf;
  Bits bits = 0;
  std::memcpy(&bits, data.data() + index * (type.bits / 8), type.bits / 8);
  return bits;
}

/// Into zeroed data.
inline void store_element(const TensorType& type, std::string& data, std::size_t index, Bits bits) {
  if (type.bits == 4) {
    data[index / 2] = static_cast<char>(data[index / 2] | ((bits & 0xf) << (index % 2 * 4)));
  } else {
    std::memcpy(data.data() + index * (type.bits / 8), &bits, type.bits / 8);
  }
}

struct IntegerRange {
  std::int64_t least;
  std::uint64_t most;

  explicit IntegerRange(const TensorType& type) {
    const bool is_signed = type.element == Element::signed_integer;
    most = UINT64_MAX >> (64 - type.bits + (is_signed ? 1 : 0));
    least = is_signed ? -static_cast<std::int64_t>(most) - 1 : 0;
  }
};

inline Bits floating_bits(const TensorType& type, float value) {
  return type.bits == 16 ? Half(value).bits : wire::bits_of(value);
}

/// Takes blanks and a sign off the front, and says whether the sign was a minus.
inline bool take_sign(std::string_view& arg) {
  while (!arg.empty() && is_blank(arg[0])) arg.remove_prefix(1);
  const bool is_negative = arg.starts_with('-');
  if (is_negative || arg.starts_with('+')) arg.remove_prefix(1);
  return is_negative;
}

/// The longest prefix that is a number, as `strtof` reads it in the C locale.
inline float parse_float(std::string_view arg) {
  std::string_view digits = arg;
  const bool is_negative = take_sign(digits);
  const char* const end = digits.data() + digits.size();
  float value = 0;
  auto failure = std::errc::invalid_argument;
  if ((digits.starts_with("0x") || digits.starts_with("0X")) && digits.size() > 2 &&
      (digits[2] == '.' || std::isxdigit(static_cast<unsigned char>(digits[2])) != 0))
    failure = graft::detail::os::from_chars(digits.data() + 2, end, value, std::chars_format::hex).ec;
  if (failure == std::errc::invalid_argument && !digits.starts_with('-'))
    failure = graft::detail::os::from_chars(digits.data(), digits.data() + digits.size(), value).ec;
  if (failure != std::errc())
    fail(excerpt(arg),
         failure == std::errc::invalid_argument ? " is not a number" : " is out of range for a float");
  return is_negative ? -value : value;
}

/// The longest prefix that is a decimal integer.
inline Bits parse_integer(const TensorType& type, std::string_view arg) {
  std::string_view digits = arg;
  const bool is_negative = take_sign(digits);
  std::uint64_t magnitude = 0;
  const std::errc failure = std::from_chars(digits.data(), digits.data() + digits.size(), magnitude).ec;
  if (failure == std::errc::invalid_argument) fail(excerpt(arg), " is not an integer");
  const IntegerRange range(type);
  if (failure != std::errc() ||
      magnitude > (is_negative ? 0 - static_cast<std::uint64_t>(range.least) : range.most))
    fail(excerpt(arg), " is out of range for ", type.name, ", which holds ", range.least, " to ", range.most);
  return static_cast<Bits>(is_negative ? 0 - magnitude : magnitude);
}

inline Bits parse_boolean(std::string_view arg) {
  for (const char* spelling : {"T", "t", "TRUE", "true", "1"})
    if (arg == spelling) return 1;
  for (const char* spelling : {"F", "f", "FALSE", "false", "0"})
    if (arg == spelling) return 0;
  fail(excerpt(arg), " is not a BOOL; write \"true\" or \"false\"");
}

inline Bits parse_element(const TensorType& type, std::string_view arg) {
  if (type.element == Element::floating) return floating_bits(type, parse_float(arg));
  return type.element == Element::boolean ? parse_boolean(arg) : parse_integer(type, arg);
}

/// The shortest text that reads back as `value`, directly or through a double.
inline std::string float_text(float value) {
  const std::string text = graft::detail::text_of(value);
  double wide = 0;
  graft::detail::os::from_chars(text.data(), text.data() + text.size(), wide);
  return std::isnan(value) || static_cast<float>(wide) == value ? text
                                                                : graft::detail::text_of(double{value});
}

inline float floating_value(const TensorType& type, Bits bits) {
  return type.bits == 16 ? float{std::bit_cast<Half>(static_cast<std::uint16_t>(bits))}
                         : wire::float_of(bits);
}

inline std::string element_text(const TensorType& type, Bits bits) {
  if (type.element == Element::boolean) return cat(bits != 0);
  if (type.element == Element::unsigned_integer) return cat(static_cast<std::uint64_t>(bits));
  if (type.element == Element::signed_integer) return cat((bits << (64 - type.bits)) >> (64 - type.bits));
  return float_text(floating_value(type, bits));
}

/// Whether `element_text` reads back as these bits, as it does not for an unusual NaN or a BOOL above 1.
inline bool has_text(const TensorType& type, Bits bits) {
  if (type.element == Element::boolean) return bits <= 1;
  return type.element != Element::floating || !std::isnan(floating_value(type, bits)) ||
         parse_element(type, element_text(type, bits)) == bits;
}

/// A count, then each string's offset and the end's, then the characters. Strings beyond those given are
/// empty.
inline std::string pack_strings(std::span<const std::string> strings, std::size_t count) {
  std::string data;
  wire::append(Kind::int32, static_cast<Bits>(count), data);
  std::size_t offset = 4 * (count + 2);
  for (std::size_t i = 0; i <= count; ++i) {
    if (offset > INT32_MAX) fail("a STRING tensor cannot be over 2 GB");
    wire::append(Kind::int32, static_cast<Bits>(offset), data);
    if (i < strings.size()) offset += strings[i].size();
  }
  for (std::size_t i = 0; i < std::min(count, strings.size()); ++i) data += strings[i];
  return data;
}

/// Nothing unless `pack_strings` would give exactly this data.
inline std::optional<std::vector<std::string>> unpack_strings(std::string_view data) {
  const auto word = [&](std::size_t index) {
    return static_cast<std::size_t>(wire::load(Kind::uint32, data.data() + 4 * index));
  };
  if (data.size() < 8 || word(0) > data.size() / 4 - 2) return std::nullopt;
  if (word(1) != 4 * (word(0) + 2) || word(word(0) + 1) != data.size()) return std::nullopt;
  std::vector<std::string> strings;
  for (std::size_t i = 1; i <= word(0); ++i) {
    if (word(i) > word(i + 1) || word(i + 1) > data.size()) return std::nullopt;
    strings.emplace_back(data.substr(word(i), word(i + 1) - word(i)));
  }
  return strings;
}

}  // namespace graft::chef::detail
