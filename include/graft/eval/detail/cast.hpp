#pragma once

// Evaluators compute in four wide types: f32 for the smaller floats too, f64, u64, and i64 for all other
// integers and booleans. That keeps the instantiations few.

#include <graft/core/tensor.hpp>
#include <limits>

namespace graft::detail::eval {

constexpr ElementType wide_type(ElementType type) {
  using enum ElementType;
  if (type == f64 || type == u64) return type;
  return is_floating(type) ? f32 : i64;
}

[[noreturn]] inline void fail_element_type(ElementType type) {
  fail("elements of type ", type, " are not supported");
}

/// Whether `fail_element_type` threw it.
inline bool refuses_element_type(const Error& error) {
  return error.cause().starts_with("elements of type ");
}

/// Calls `visit.template operator()<T>()` with the wide type of a floating-point type.
template <class Visit>
Tensor with_wide_real(ElementType type, const Visit& visit) {
  if (!is_floating(type)) fail_element_type(type);
  return type == ElementType::f64 ? visit.template operator()<double>() : visit.template operator()<float>();
}

/// The same for an integer or boolean type.
template <class Visit>
Tensor with_wide_integer(ElementType type, const Visit& visit) {
  if (!is_integral(type) && type != ElementType::boolean) fail_element_type(type);
  return type == ElementType::u64 ? visit.template operator()<std::uint64_t>()
                                  : visit.template operator()<std::int64_t>();
}

template <class Visit>
Tensor with_wide(ElementType type, const Visit& visit) {
  return is_floating(type) ? with_wide_real(type, visit) : with_wide_integer(type, visit);
}

[[gnu::noinline]] inline Tensor make_tensor_erased(ElementType type, const Extents& extents, const void* fill,
                                                   void (*call)(const void* fill, void* out)) {
  return Tensor::generate_bytes(type, extents, [&](std::span<std::byte> out) {
    if (!out.empty()) call(fill, out.data());
  });
}

/// A new tensor whose elements `fill(T*)` writes. It is not called for an empty tensor, whose other extents
/// may be vast. With std::byte for T, any `type` can be written.
template <class T, class Fill>
Tensor make_tensor(const Extents& extents, const Fill& fill, ElementType type = element_type_of<T>) {
  // Erasing the type of `fill` keeps the allocation out of each instantiation.
  return make_tensor_erased(type, extents, &fill, [](const void* erased, void* out) {
    (*static_cast<const Fill*>(erased))(static_cast<T*>(out));
  });
}

/// The elements of an aligned tensor of T.
template <class T>
[[gnu::noinline]] const T* elements(const Tensor& tensor) {
  return tensor.span<T>().data();
}

/// ONNX leaves a float outside the integer's range undefined. Here it saturates to 64 bits, and then wraps.
template <class To, class From>
To cast_element(From value) {
  if constexpr (std::is_same_v<To, bool>) {
    return value != 0;
  } else if constexpr (std::is_class_v<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    if (std::is_same_v<To, std::uint64_t> && value >= 0 && value < From(0x1p64))
      return static_cast<To>(value);
    if (value > From(-0x1p63) && value < From(0x1p63))
      return static_cast<To>(static_cast<std::int64_t>(value));
    return static_cast<To>(value > 0 ? INT64_MAX : value < 0 ? INT64_MIN : 0);
  } else {
    return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number here
  }
}

template <class To, class From>
Tensor cast_elements(const Tensor& tensor) {
  return make_tensor<To>(tensor.extents(), [&](To* out) {
    const ElementView<From> in(tensor.bytes());
    for (std::size_t i = 0, count = in.size(); i < count; ++i) out[i] = cast_element<To>(in[i]);
  });
}

/// The tensor in its wide type.
[[gnu::noinline]] inline Tensor widened(const Tensor& tensor) {
  if (!is_computable(tensor.element_type())) fail_element_type(tensor.element_type());
  if (wide_type(tensor.element_type()) == tensor.element_type()) return tensor;
  return with_element_type(tensor.element_type(), [&]<class From> {
    return cast_elements<std::conditional_t<std::is_integral_v<From>, std::int64_t, float>, From>(tensor);
  });
}

[[gnu::noinline]] inline Tensor cast(const Tensor& tensor, ElementType to) {
  if (tensor.element_type() == to) return tensor;
  Tensor wide = widened(tensor);
  if (wide.element_type() == to) return wide;
  if (!is_computable(to)) fail_element_type(to);
  return with_wide(wide.element_type(), [&]<class From> {
    return with_element_type(to, [&]<class To> { return cast_elements<To, From>(wide); });
  });
}

/// The elements of a tensor of integers, such as axes or indices. None for an omitted one.
[[gnu::noinline]] inline std::vector<std::int64_t> integers(const Tensor& tensor) {
  if (!tensor) return {};
  const Tensor wide = cast(tensor, ElementType::i64);
  const auto* first = elements<std::int64_t>(wide);
  return {first, first + wide.size()};
}

}  // namespace graft::detail::eval
