#pragma once

// NumPy's .npy files, versions 1 to 3.

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <filesystem>
#include <graft/core/detail/file_kind.hpp>
#include <graft/core/mapped_file.hpp>
#include <graft/core/output_file.hpp>
#include <graft/core/tensor.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace graft::npy {
namespace detail {

using namespace graft::detail;
using namespace graft::detail::formats;

static_assert(std::endian::native == std::endian::little, "graft: arrays are used in place");

inline constexpr std::string_view magic = "\x93NUMPY";

struct TypeCode {
  std::string_view code;
  ElementType type;
};

inline constexpr std::array<TypeCode, 14> type_codes{{{"f2", ElementType::f16},
                                                      {"f4", ElementType::f32},
                                                      {"f8", ElementType::f64},
                                                      {"i1", ElementType::i8},
                                                      {"i2", ElementType::i16},
                                                      {"i4", ElementType::i32},
                                                      {"i8", ElementType::i64},
                                                      {"u1", ElementType::u8},
                                                      {"u2", ElementType::u16},
                                                      {"u4", ElementType::u32},
                                                      {"u8", ElementType::u64},
                                                      {"b1", ElementType::boolean},
                                                      {"c8", ElementType::complex64},
                                                      {"c16", ElementType::complex128}}};

/// The Python dictionary that describes an array.
class Header {
 public:
  explicit Header(std::string_view text) : text_(text) {}

  bool is_fortran_order() const {
    const std::string_view value = value_of("fortran_order");
    if (!value.starts_with("True") && !value.starts_with("False")) fail_at_key("fortran_order");
    return value.starts_with("True");
  }

  bool is_big_endian() const { return description().starts_with('>'); }

  ElementType element_type() const {
    std::string_view code = description();
    if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
    for (const TypeCode& known : type_codes) {
      if (known.code == code) return known.type;
    }
    fail("arrays of type ", quote(description()), " are not supported");
  }

  Extents extents() const {
    std::string_view rest = value_of("shape");
    if (!rest.starts_with('(')) fail_at_key("shape");
    Extents extents;
    // Python 2 wrote an L after each number.
    for (rest = skip(rest.substr(1), " "); !rest.starts_with(')'); rest = skip(rest, " ,L")) {
      const auto [end, error] =
          std::from_chars(rest.data(), rest.data() + rest.size(), extents.emplace_back());
      if (error != std::errc()) fail_at_key("shape");
      rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
    }
    return extents;
  }

 private:
  [[noreturn]] static void fail_at_key(std::string_view key) { fail("the header has no valid ", quote(key)); }

  static std::string_view skip(std::string_view text, std::string_view characters) {
    return text.substr(std::min(text.find_first_not_of(characters), text.size()));
  }

  /// From the start of the value to the end of the header.
  std::string_view value_of(std::string_view key) const {
    const std::size_t start = std::min(text_.find(cat("'", key, "'")), text_.find(cat('"', key, '"')));
    if (start == std::string_view::npos) fail_at_key(key);
    return skip(text_.substr(start + key.size() + 2), " :");
  }

  std::string_view description() const {
    const std::string_view value = value_of("descr");
    if (value.starts_with('[')) fail("arrays of records are not supported");
    const std::size_t end =
        value.find_first_of("'\"") == 0 ? value.find(value[0], 1) : std::string_view::npos;
    if (end == std::string_view::npos) fail_at_key("descr");
    return value.substr(1, end - 1);
  }

  std::string_view text_;
};

inline std::size_t width_of(ElementType type) { return static_cast<std::size_t>(bit_width(type) / 8); }

inline Tensor with_bytes_swapped(const Tensor& tensor) {
  const ElementType type = tensor.element_type();
  const bool is_complex = type == ElementType::complex64 || type == ElementType::complex128;
  const std::size_t width = width_of(type) / (is_complex ? 2 : 1);
  return Tensor::generate_bytes(type, tensor.extents(), [&](std::span<std::byte> out) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = tensor.bytes()[i ^ (width - 1)];
  });
}

/// Of a tensor whose bytes have the first axis varying fastest.
inline Tensor in_row_major_order(const Tensor& tensor) {
  const std::size_t width = width_of(tensor.element_type());
  return Tensor::generate_bytes(tensor.element_type(), tensor.extents(), [&](std::span<std::byte> out) {
    for (std::size_t from = 0; from < tensor.size(); ++from) {
      std::size_t to = 0;
      std::size_t rest = from;
      for (const std::int64_t extent : tensor.extents()) {
        const auto size = static_cast<std::size_t>(extent);
        to = to * size + rest % size;
        rest /= size;
      }
      std::memcpy(&out[to * width], &tensor.bytes()[from * width], width);
    }
  });
}

inline Tensor parse(std::span<const std::byte> bytes, std::shared_ptr<const void> owner) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  check_kind(text, npy_kind);
  if (!text.starts_with(magic)) fail("not a .npy file");
  if (text.size() < magic.size() + 6) fail("the file is cut off");
  const int version = static_cast<unsigned char>(text[magic.size()]);
  if (version < 1 || version > 3) fail(".npy version ", version, " is not supported");
  const std::size_t length_width = version == 1 ? 2 : 4;
  const std::size_t header_start = magic.size() + 2 + length_width;
  std::size_t header_size = 0;
  std::memcpy(&header_size, &text[magic.size() + 2], length_width);
  if (header_size > text.size() - header_start) fail("the file is cut off");

  const Header header(text.substr(header_start, header_size));
  const ElementType type = header.element_type();
  const auto data = bytes.subspan(header_start + header_size);
  const std::size_t size = element_count(header.extents()) * width_of(type);
  if (data.size() < size) fail("the file is cut off: it has ", data.size(), " of ", size, " bytes of data");
  Tensor tensor = Tensor::share(type, header.extents(), data.first(size), std::move(owner));
  if (header.is_big_endian()) tensor = with_bytes_swapped(tensor);
  return header.is_fortran_order() ? in_row_major_order(tensor) : tensor.aligned();
}

inline std::string_view code_of(ElementType type) {
  for (const TypeCode& known : type_codes) {
    if (known.type == type) return known.code;
  }
  fail(".npy has no element type ", type);
}

/// All that comes before the data, padded so that the data is aligned.
inline std::string preamble(const Tensor& tensor) {
  const std::string_view code = code_of(tensor.element_type());
  const Extents& extents = tensor.extents();
  std::string header =
      cat("{'descr': '", code.ends_with('1') ? "|" : "<", code, "', 'fortran_order': False, 'shape': (",
          join(extents), extents.size() == 1 ? "," : "", "), }");
  constexpr std::size_t alignment = 64;
  const std::size_t length_width = header.size() + alignment <= UINT16_MAX ? 2 : 4;
  header.append(-(magic.size() + 2 + length_width + header.size() + 1) % alignment, ' ').append("\n");
  const std::size_t length = header.size();
  return cat(magic, length_width == 2 ? '\1' : '\2', '\0',
             std::string_view(reinterpret_cast<const char*>(&length), length_width), header);
}

}  // namespace detail

/// Reads a `.npy` file of version 1 to 3, in C or Fortran order and of either endianness. Its elements may be
/// booleans, integers, floats of 16 to 64 bits, or complex numbers. Where it can, the tensor is a view of the
/// mapped file. Throws an Error that names the file.
inline Tensor read(const std::filesystem::path& path) {
  const MappedFile file(path);
  try {
    return detail::parse(file.bytes(), file.owner());
  } catch (const Error& error) {
    throw error.within(path.string());
  }
}

/// The same from `bytes`, which `owner` keeps alive.
inline Tensor read(std::span<const std::byte> bytes, std::shared_ptr<const void> owner) {
  return detail::parse(bytes, std::move(owner));
}

/// Writes the file whole or not at all. Throws an Error placed at the path, also for a type that NumPy lacks.
inline void write(const Tensor& tensor, const std::filesystem::path& path) try {
  const std::string preamble = detail::preamble(tensor);
  OutputFile file(path);
  file.write(preamble);
  file.write(tensor.bytes());
  file.commit();
} catch (const Error& error) {
  if (graft::detail::is_placed_at(error, path)) throw;
  throw error.within(path.string());
}

/// The bytes of such a file.
inline std::vector<std::byte> to_bytes(const Tensor& tensor) {
  const std::string preamble = detail::preamble(tensor);
  std::vector<std::byte> bytes(preamble.size() + tensor.bytes().size());
  std::memcpy(bytes.data(), preamble.data(), preamble.size());
  std::copy(tensor.bytes().begin(), tensor.bytes().end(), bytes.data() + preamble.size());
  return bytes;
}

}  // namespace graft::npy
