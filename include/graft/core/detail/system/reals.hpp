#pragma once

// `std::from_chars` of floats, which libc++ has only from version 20, and on a Mac only from macOS 26.

#include <charconv>

#ifdef _LIBCPP_VERSION
#include <cerrno>
#include <cmath>
#include <locale>
#include <string>
#ifdef __APPLE__
#include <xlocale.h>
#endif
#endif

namespace graft::detail::os {

#ifndef _LIBCPP_VERSION

using std::from_chars;

#else

template <class Integer>
  requires std::is_integral_v<Integer>
std::from_chars_result from_chars(const char* first, const char* last, Integer& value) {
  return std::from_chars(first, last, value);
}

template <class Real>
Real real_in_c_locale(const char* text, char** end) {
#ifdef _WIN32
  static const auto locale = ::_create_locale(LC_ALL, "C");
  return std::is_same_v<Real, float> ? ::_strtof_l(text, end, locale)
                                     : static_cast<Real>(::_strtod_l(text, end, locale));
#else
  static const auto locale = ::newlocale(LC_ALL_MASK, "C", nullptr);
  return std::is_same_v<Real, float> ? ::strtof_l(text, end, locale)
                                     : static_cast<Real>(::strtod_l(text, end, locale));
#endif
}

template <class Real>
  requires std::is_floating_point_v<Real>
std::from_chars_result from_chars(const char* first, const char* last, Real& value,
                                  std::chars_format format = std::chars_format::general) {
  // strtod would take more: spaces, a plus sign, and the prefix of a hexadecimal number.
  const std::string prefix = format == std::chars_format::hex ? "0x" : "";
  const std::string_view digits(first, last);
  const std::string text = prefix + std::string(digits.substr(0, digits.find_first_of("xX \t\n\v\f\r")));
  char* end = nullptr;
  errno = 0;
  const Real read = real_in_c_locale<Real>(text.c_str(), &end);
  const std::ptrdiff_t length = end - text.c_str() - std::ssize(prefix);
  if (length <= 0 || *first == '+') return {first, std::errc::invalid_argument};
  if (errno == ERANGE && (read == 0 || std::isinf(read)))
    return {first + length, std::errc::result_out_of_range};
  value = read;
  return {first + length, {}};
}

#endif

}  // namespace graft::detail::os
