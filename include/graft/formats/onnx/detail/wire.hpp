#pragma once

// Protocol Buffers on top of protozero: fields whose wire type is checked, and messages that refer to large
// payloads instead of holding them.

#include <bit>
#include <cstdint>
#include <graft/core/error.hpp>
#include <initializer_list>
#include <protozero/buffer_string.hpp>
#include <protozero/pbf_reader.hpp>
#include <protozero/varint.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace graft::onnx::detail {

using namespace graft::detail;
using namespace graft::detail::formats;

static_assert(std::endian::native == std::endian::little, "graft: ONNX weights are used in place");

/// Protocol Buffers parsers refuse anything longer.
inline constexpr std::size_t max_message_size = INT32_MAX;

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::span<const std::byte> as_bytes(std::string_view text) { return std::as_bytes(std::span(text)); }

/// Goes through a message: `for (Field field(message); field.next();)`. Bad bytes throw protozero's
/// exceptions.
class Field {
 public:
  explicit Field(std::string_view message) : reader_(message.data(), message.size()) {}

  [[gnu::noinline]] bool next() {
    start_ = reader_.data().data();
    if (!reader_.next()) return false;
    number_ = reader_.tag();
    wire_ = reader_.wire_type();
    switch (wire_) {
      case Wire::varint: scalar_ = reader_.get_uint64(); break;
      case Wire::fixed32: scalar_ = reader_.get_fixed32(); break;
      case Wire::fixed64: scalar_ = reader_.get_fixed64(); break;
      default: payload_ = reader_.get_view();
    }
    return true;
  }

  std::uint32_t number() const { return number_; }
  bool is_any_of(std::initializer_list<std::uint32_t> numbers) const {
    for (const std::uint32_t candidate : numbers) {
      if (candidate == number()) return true;
    }
    return false;
  }

  /// The field as the file has it, tag included.
  std::string_view whole() const { return {start_, reader_.data().data()}; }

  std::string_view bytes() const {
    expect(Wire::length_delimited);
    return {payload_.data(), payload_.size()};
  }

  std::int64_t integer() const {
    expect(Wire::varint);
    return static_cast<std::int64_t>(scalar_);
  }

  float real() const {
    expect(Wire::fixed32);
    return std::bit_cast<float>(static_cast<std::uint32_t>(scalar_));
  }

  /// The bytes of a repeated float or double field, packed or not.
  std::string_view fixed_values() const {
    if (is(Wire::fixed32)) return whole().substr(whole().size() - sizeof(float));
    return is(Wire::fixed64) ? whole().substr(whole().size() - sizeof(double)) : bytes();
  }

  /// Visits the values of a repeated integer field, packed or not.
  template <class Visit>
  void for_each_integer(Visit&& visit) const {
    if (is(Wire::varint)) return visit(integer());
    const char* end = bytes().data() + bytes().size();
    for (const char* next = bytes().data(); next != end;)
      visit(static_cast<std::int64_t>(protozero::decode_varint(&next, end)));
  }

 private:
  using Wire = protozero::pbf_wire_type;

  bool is(Wire wire) const { return wire_ == wire; }
  void expect(Wire wire) const {
    if (!is(wire)) refuse();
  }
  [[noreturn, gnu::cold]] static void refuse() { throw protozero::unknown_pbf_wire_type_exception(); }

  protozero::pbf_reader reader_;
  const char* start_ = nullptr;
  std::uint32_t number_ = 0;
  Wire wire_ = Wire::unknown;
  std::uint64_t scalar_ = 0;
  protozero::data_view payload_;
};

/// Parts that are kept whole are parsed only when they are needed, so damage can show after reading.
[[noreturn]] inline void fail_damaged() { fail("the file that the model came from is damaged"); }

/// A string or message field. Empty if it is absent.
[[gnu::noinline]] inline std::string_view bytes_field(std::string_view message, std::uint32_t number) {
  std::string_view found;
  for (Field field(message); field.next();) {
    if (field.number() == number) found = field.bytes();
  }
  return found;
}

/// Zero if it is absent.
inline std::int64_t integer_field(std::string_view message, std::uint32_t number) {
  std::int64_t found = 0;
  for (Field field(message); field.next();) {
    if (field.number() == number) found = field.integer();
  }
  return found;
}

inline std::vector<std::string_view> repeated_field(std::string_view message, std::uint32_t number) {
  std::vector<std::string_view> found;
  for (Field field(message); field.next();) {
    if (field.number() == number) found.push_back(field.bytes());
  }
  return found;
}

/// A message being written. Its size is known before any byte goes out, and what it borrows is never copied.
class Message {
 public:
  std::size_t size() const { return own_.size() + borrowed_size_; }

  void clear() {
    own_.clear();
    borrowed_.clear();
    borrowed_size_ = 0;
  }

  void add_integer(std::uint32_t number, std::int64_t value) {
    add_key(number, protozero::pbf_wire_type::varint);
    add_varint(static_cast<std::uint64_t>(value));
  }

  void add_real(std::uint32_t number, float value) {
    add_key(number, protozero::pbf_wire_type::fixed32);
    own_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }

  /// Starts a field whose `length` bytes come next.
  [[gnu::noinline]] void add_header(std::uint32_t number, std::size_t length) {
    add_key(number, protozero::pbf_wire_type::length_delimited);
    add_varint(length);
  }

  [[gnu::noinline]] void add_bytes(std::uint32_t number, std::string_view bytes) {
    add_header(number, bytes.size());
    append(bytes);
  }

  [[gnu::noinline]] void add_message(std::uint32_t number, const Message& inner) {
    add_header(number, inner.size());
    for (const Loan& loan : inner.borrowed_) borrowed_.push_back({own_.size() + loan.position, loan.bytes});
    borrowed_size_ += inner.borrowed_size_;
    own_ += inner.own_;
  }

  /// Bytes that are already encoded.
  void append(std::string_view bytes) { own_ += bytes; }

  /// The same, for bytes that outlive this message.
  [[gnu::noinline]] void borrow(std::string_view bytes) {
    if (bytes.size() < smallest_loan) return append(bytes);
    borrowed_.push_back({own_.size(), bytes});
    borrowed_size_ += bytes.size();
  }

  /// Borrows the fields of `message`, other than those with the given numbers.
  void borrow_except(std::string_view message, std::initializer_list<std::uint32_t> numbers) {
    for (Field field(message); field.next();) {
      if (!field.is_any_of(numbers)) borrow(field.whole());
    }
  }

  template <class Visit>
  void for_each_piece(Visit&& visit) const {
    std::size_t done = 0;
    for (const Loan& loan : borrowed_) {
      visit(std::string_view(own_).substr(done, loan.position - done));
      visit(loan.bytes);
      done = loan.position;
    }
    visit(std::string_view(own_).substr(done));
  }

  std::string flattened() const {
    std::string bytes;
    bytes.reserve(size());
    for_each_piece([&](std::string_view piece) { bytes += piece; });
    return bytes;
  }

 private:
  static constexpr std::size_t smallest_loan = 64;

  struct Loan {
    std::size_t position;
    std::string_view bytes;
  };

  [[gnu::noinline]] void add_varint(std::uint64_t value) { protozero::add_varint_to_buffer(&own_, value); }

  void add_key(std::uint32_t number, protozero::pbf_wire_type wire) {
    add_varint((number << 3) | static_cast<std::uint32_t>(wire));
  }

  std::string own_;
  std::vector<Loan> borrowed_;
  std::size_t borrowed_size_ = 0;
};

}  // namespace graft::onnx::detail
