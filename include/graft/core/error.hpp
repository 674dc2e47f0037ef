#pragma once

#include <graft/core/config.hpp>
#include <graft/core/detail/namespaces.hpp>
#include <graft/core/detail/text.hpp>
#include <stdexcept>
#include <string>
#include <string_view>

namespace graft {

/// What graft throws for bad input or misuse. `what()` is one line of UTF-8: the place, then the cause.
/// A control character or a stray byte in either is written as `\xNN`.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& cause) : std::runtime_error(detail::printable(cause)) {}
  [[gnu::cold]] Error(const std::string& place, const std::string& cause)
      : std::runtime_error(detail::printable(place + ": " + cause)),
        cause_offset_(detail::printable(place).size() + 2) {}

  /// The file, node or input at fault, outermost first. It may be empty.
  std::string_view place() const { return {what(), cause_offset_ == 0 ? 0 : cause_offset_ - 2}; }
  /// What is wrong, without the place.
  std::string_view cause() const { return what() + cause_offset_; }

  /// The same error with `outer` put before its place, such as the file that holds the node.
  [[nodiscard]] Error within(const std::string& outer) const {
    return {place().empty() ? outer : outer + ": " + std::string(place()), std::string(cause())};
  }

 private:
  std::size_t cause_offset_ = 0;
};

namespace detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_error(std::initializer_list<Piece> cause) {
  throw Error(concatenate(cause));
}

/// Throws an Error whose cause is the parts in a row.
template <class... Parts>
[[noreturn]] void fail(const Parts&... cause) {
  throw_error({Piece(cause)...});
}

}  // namespace detail
}  // namespace graft
