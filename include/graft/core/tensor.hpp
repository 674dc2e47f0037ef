#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <graft/core/detail/checked.hpp>
#include <graft/core/detail/system/memory.hpp>
#include <graft/core/element_type.hpp>
#include <graft/core/error.hpp>
#include <limits>
#include <memory>
#include <span>
#include <vector>

namespace graft {

/// The sizes of a tensor that exists, outermost first. A Shape is the symbolic counterpart.
using Extents = std::vector<std::int64_t>;

namespace detail {

/// As in NumPy. Without a limit, each Gather of a tensor by itself would double its rank.
inline constexpr std::size_t max_rank = 64;

inline void check_rank(std::size_t rank) {
  if (rank > max_rank) fail("a tensor may have at most ", max_rank, " axes, but this has ", rank);
}

}  // namespace detail

/// The product of the extents. Throws if one is negative, or if the size in bits might overflow.
inline std::size_t element_count(std::span<const std::int64_t> extents) {
  constexpr std::int64_t limit = std::min<std::int64_t>(std::int64_t{1} << 55, PTRDIFF_MAX / 16);
  std::int64_t nonzero_product = 1;
  bool empty = false;
  for (const std::int64_t extent : extents) {
    const auto product = detail::checked_multiply(nonzero_product, extent == 0 ? 1 : extent);
    if (extent < 0 || !product || *product > limit)
      detail::fail("no tensor can have shape [", detail::join(extents, ","), "]");
    nonzero_product = *product;
    empty = empty || extent == 0;
  }
  return empty ? 0 : static_cast<std::size_t>(nonzero_product);
}

/// Reads elements at any alignment, as weights in a mapped file need.
template <class T>
class ElementView {
 public:
  explicit ElementView(std::span<const std::byte> bytes) : bytes_(bytes) {}

  std::size_t size() const { return bytes_.size() / sizeof(T); }

  T operator[](std::size_t index) const {
    if constexpr (std::is_same_v<T, bool>) return bytes_[index] != std::byte{0};
    T value;
    std::memcpy(static_cast<void*>(&value), bytes_.data() + index * sizeof(T), sizeof(T));
    return value;
  }

 private:
  std::span<const std::byte> bytes_;
};

/// An immutable row-major array. Copies share their bytes, which may lie in a mapped file. A default Tensor
/// is no tensor at all, such as an omitted operand, and converts to false.
///
/// To change a tensor, make a new one from its values:
///
///     std::vector<float> values = weights.to_vector<float>();
///     for (float& value : values) value *= 2;
///     const Tensor doubled = Tensor::of<float>(weights.extents(), values);
///
/// `at` and `to_vector` convert the elements and work on any address. `span` copies nothing, but needs
/// the exact type and aligned data. Types under 8 bits are packed from the low bits up. A string is its
/// length in 32 bits, then its bytes.
class Tensor {
 public:
  Tensor() = default;

  /// A view of `bytes`, which `owner` keeps alive. Throws if their number does not fit the extents.
  static Tensor share(ElementType type, Extents extents, std::span<const std::byte> bytes,
                      std::shared_ptr<const void> owner) {
    detail::check_rank(extents.size());
    Tensor tensor;
    tensor.type_ = type;
    tensor.size_ = element_count(extents);
    tensor.extents_ = std::move(extents);
    tensor.bytes_ = bytes;
    tensor.owner_ = std::move(owner);
    if (type != ElementType::string && bytes.size() != byte_count(type, tensor.size_)) {
      detail::fail("a tensor of ", tensor.describe(), " takes ", byte_count(type, tensor.size_),
                   " bytes, but has ", bytes.size());
    }
    return tensor;
  }

  /// A new tensor, all of whose bytes `fill(std::span<std::byte>)` writes.
  template <class Fill>
  static Tensor generate_bytes(ElementType type, Extents extents, Fill&& fill) {
    const std::size_t count = byte_count(type, element_count(extents));
    auto storage = allocate(count);
    const std::span bytes(storage.get(), count);
    fill(bytes);
    return share(type, std::move(extents), bytes, std::move(storage));
  }

  /// A new tensor, all of whose elements `fill(std::span<T>)` writes.
  template <class T, class Fill>
  static Tensor generate(Extents extents, Fill&& fill) {
    return generate_bytes(element_type_of<T>, std::move(extents), [&](std::span<std::byte> bytes) {
      fill(std::span(reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)));
    });
  }

  /// A copy of `values`, in row-major order. Throws unless there is one for each element.
  template <class T>
  static Tensor of(Extents extents, const std::vector<T>& values) {
    return generate<T>(std::move(extents), [&](std::span<T> out) {
      if (out.size() != values.size())
        detail::fail(values.size(), " values were given for ", out.size(), " elements");
      for (std::size_t i = 0; i < out.size(); ++i) out[i] = values[i];
    });
  }

  /// A tensor of rank 1, such as a list of axes: `Tensor::list<std::int64_t>({0, 2})`.
  template <class T>
  static Tensor list(const std::vector<T>& values) {
    return of<T>({static_cast<std::int64_t>(values.size())}, values);
  }

  /// A tensor of rank 0.
  template <class T>
  static Tensor scalar(T value) {
    return generate<T>({}, [&](std::span<T> out) { out[0] = value; });
  }

  /// `value` in every element, converted to `type`.
  static Tensor filled(ElementType type, Extents extents, double value) {
    std::array<std::byte, sizeof(double)> element{};
    const std::size_t width = with_element_type(type, [&]<class T> {
      const T converted = convert<T>(value);
      std::memcpy(element.data(), &converted, sizeof(T));
      return sizeof(T);
    });
    return generate_bytes(type, std::move(extents), [&](std::span<std::byte> out) {
      for (std::size_t i = 0; i < out.size(); i += width) std::memcpy(&out[i], element.data(), width);
    });
  }

  /// False for a default Tensor.
  explicit operator bool() const { return type_ != ElementType::unknown; }
  ElementType element_type() const { return type_; }
  /// The size of each axis, outermost first.
  const Extents& extents() const { return extents_; }
  std::size_t rank() const { return extents_.size(); }
  /// The number of elements.
  std::size_t size() const { return size_; }
  /// The elements as they are stored. They may lie at any address.
  std::span<const std::byte> bytes() const { return bytes_; }
  /// What keeps `bytes()` alive.
  const std::shared_ptr<const void>& owner() const { return owner_; }
  /// The element type and sizes, such as "f32[2,3]".
  std::string describe() const { return detail::cat(type_, "[", detail::join(extents_, ","), "]"); }

  /// The elements, without a copy and at any alignment. Throws unless T is the element type.
  template <class T>
  ElementView<T> view() const {
    if (element_type_of<T> != type_) detail::fail("a tensor of ", type_, " was read as ", element_type_of<T>);
    return ElementView<T>(bytes_);
  }

  /// The elements as an array, without a copy. Throws unless T is the element type and the tensor
  /// `is_aligned()`. Like `view` and `bytes`, it is valid while this tensor or a copy of it lives.
  template <class T>
  std::span<const T> span() const {
    const std::size_t count = view<T>().size();
    if (!is_aligned()) detail::fail("a misaligned tensor has no span: use view() or aligned()");
    return {reinterpret_cast<const T*>(bytes_.data()), count};
  }

  /// Whether the bytes lie at an address that suits the element type. That is so for a tensor made by
  /// `generate` or `of`, but weights in a mapped file may lie anywhere.
  bool is_aligned() const {
    const auto width = static_cast<std::size_t>(bit_width(type_) / 8);
    return width <= 1 || size_ == 0 || reinterpret_cast<std::uintptr_t>(bytes_.data()) % width == 0;
  }

  /// This tensor if it is aligned, or else a copy that is.
  [[nodiscard]] Tensor aligned() const {
    if (is_aligned()) return *this;
    return generate_bytes(type_, extents_, [&](std::span<std::byte> out) {
      std::memcpy(out.data(), bytes_.data(), out.size());
    });
  }

  /// The element at a row-major index, converted to T. Floats saturate on the way to an integer.
  template <class T = double>
  T at(std::size_t index) const {
    if (index >= size_) detail::fail("a tensor of ", describe(), " has no element ", index);
    return with_element_type(type_,
                             [&]<class Stored> { return convert<T>(ElementView<Stored>(bytes_)[index]); });
  }

  /// All elements, converted to T.
  template <class T>
  std::vector<T> to_vector() const {
    std::vector<T> values(size_);
    for (std::size_t i = 0; i < size_; ++i) values[i] = at<T>(i);
    return values;
  }

  /// The same bytes under other extents.
  [[nodiscard]] Tensor reshaped(Extents extents) const {
    if (element_count(extents) != size_)
      detail::fail("a tensor of ", describe(), " cannot take shape [", detail::join(extents, ","), "]");
    return share(type_, std::move(extents), bytes_, owner_);
  }

  /// Equal in type, extents and every bit.
  friend bool operator==(const Tensor& a, const Tensor& b) {
    return a.type_ == b.type_ && a.extents_ == b.extents_ && a.bytes_.size() == b.bytes_.size() &&
           (a.bytes_.empty() || a.bytes_.data() == b.bytes_.data() ||
            std::memcmp(a.bytes_.data(), b.bytes_.data(), a.bytes_.size()) == 0);
  }

 private:
  static std::size_t byte_count(ElementType type, std::size_t elements) {
    return static_cast<std::size_t>((elements * static_cast<std::uint64_t>(bit_width(type)) + 7) / 8);
  }

  [[gnu::noinline]] static std::shared_ptr<std::byte> allocate(std::size_t count) {
    std::shared_ptr<std::byte> bytes(new std::byte[count], std::default_delete<std::byte[]>());
    // Smaller blocks mostly come from pages in use.
    if (count >= std::size_t{1} << 17) detail::os::prefault({bytes.get(), count});
    return bytes;
  }

  template <class To, class From>
  static To convert(From value) {
    if constexpr (std::is_class_v<To>) {
      return To(static_cast<float>(value));
    } else if constexpr (std::is_integral_v<To> && !std::is_same_v<To, bool> && !std::is_integral_v<From>) {
      using Limits = std::numeric_limits<To>;
      const auto real = static_cast<double>(value);
      if (real >= static_cast<double>(Limits::max())) return Limits::max();
      if (real <= static_cast<double>(Limits::min())) return Limits::min();
      return __builtin_isnan(real) ? To{0} : static_cast<To>(real);
    } else {
      return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number here
    }
  }

  ElementType type_ = ElementType::unknown;
  std::size_t size_ = 0;
  Extents extents_;
  std::span<const std::byte> bytes_;
  std::shared_ptr<const void> owner_;
};

}  // namespace graft
