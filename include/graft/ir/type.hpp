#pragma once

#include <graft/core/detail/shared.hpp>
#include <graft/core/element_type.hpp>
#include <graft/core/shape.hpp>
#include <graft/core/tensor.hpp>
#include <graft/ir/quantization.hpp>

#include <vector>

namespace graft {

/// What inference knows about a value: a tensor's element type, shape and quantisation, or a tuple's members.
/// Immutable and cheap to copy.
class Type {
 public:
  /// The most elements that a tensor of sizes may have for `values` to follow them.
  static constexpr std::size_t max_values = 64;

  /// Nothing is known, not even that it is a tensor.
  Type() = default;
  /// A tensor's. Throws if it has more than 64 axes.
  [[gnu::noinline]] Type(ElementType element_type, Shape shape)
      : Type(Data{element_type, false, std::move(shape), {}, {}}) {
    detail::check_rank(data_->shape.dims().size());
  }

  /// The element type and static shape of a tensor.
  static Type of(const Tensor& tensor) { return {tensor.element_type(), Shape(tensor.extents())}; }
  /// The type of a call with several results.
  static Type tuple(std::vector<Type> members) {
    return Type(Data{{}, true, Shape::unranked(), std::move(members), {}});
  }

  /// `unknown` for a tuple, or if inference could not tell.
  ElementType element_type() const { return data_ ? data_->element_type : ElementType::unknown; }
  const Shape& shape() const { return data().shape; }
  bool is_tuple() const { return data_ && data_->is_tuple; }
  /// The types of a tuple's members. Empty unless this is a tuple.
  const std::vector<Type>& members() const { return data().members; }

  /// The elements of a small integer or boolean tensor, in row-major order, as far as they are known in terms
  /// of sizes. Empty if none are followed. Inference reads them through `known_values`, which sees constants
  /// too.
  const std::vector<Dim>& values() const { return data().values; }

  /// This type with those `values`, or with none if there are more than `max_values`.
  [[nodiscard]] Type with_values(std::vector<Dim> values) const {
    if (values.size() > max_values) values.clear();
    return Type(Data{element_type(), false, shape(), {}, std::move(values), data().quantization});
  }

  /// This type without its `values`. An `infer` returns this for a result that has an operand's element type
  /// and shape, but other elements.
  [[nodiscard]] Type without_values() const {
    return data_ && !data_->values.empty() ? with_values({}) : *this;
  }

  /// Whether its integers stand for real numbers. Such a type is compatible with no float or plain integer.
  bool is_quantized() const { return data_ && data_->quantization; }

  /// Empty unless `is_quantized()`.
  const Quantization& quantization() const {
    static const Quantization none;
    return is_quantized() ? *data_->quantization : none;
  }

  /// This element type and shape with `quantization`, or unquantised if that is empty. Throws if it does not
  /// fit.
  [[nodiscard, gnu::noinline]] Type quantized(Quantization quantization) const {
    if (!quantization) return {element_type(), shape()};
    const auto count = std::ssize(quantization.scales);
    if (count == 1) quantization.axis = 0;
    const bool fits_axis = quantization.axis >= 0 && equal(shape()[quantization.axis], count) != Truth::no &&
                           (!shape().has_rank() || quantization.axis < std::ssize(shape().dims()));
    if (std::ssize(quantization.zero_points) != count || (count > 1 && !fits_axis) ||
        is_floating(element_type()))
      detail::fail(element_type(), shape(), " cannot be quantised as ", quantization);
    return Type(Data{element_type(), false, shape(), {}, {}, detail::Shared(std::move(quantization))});
  }

  /// The type of the Tensor that holds such a value: without quantisation.
  [[nodiscard]] Type stored() const { return is_quantized() ? Type(element_type(), shape()) : *this; }

  /// Whether the two are written alike, which two unknown types are. Use `compatible` to ask whether one
  /// value could have both types.
  friend bool operator==(const Type& a, const Type& b) {
    return a.data_ == b.data_ || alike(a.data(), b.data());
  }

 private:
  struct Data {
    ElementType element_type = ElementType::unknown;
    bool is_tuple = false;
    Shape shape = Shape::unranked();
    std::vector<Type> members;
    std::vector<Dim> values;
    detail::Shared<Quantization> quantization = {};
  };

  [[gnu::noinline]] explicit Type(Data&& data) : data_(std::move(data)) {}

  const Data& data() const { return data_ ? *data_ : nothing_known(); }

  [[gnu::noinline]] static const Data& nothing_known() {
    static const Data data;
    return data;
  }

  [[gnu::noinline]] static bool alike(const Data& a, const Data& b) {
    return a.element_type == b.element_type && a.is_tuple == b.is_tuple && a.shape == b.shape &&
           a.values == b.values && a.members == b.members &&
           (a.quantization == b.quantization ||
            (a.quantization && b.quantization && *a.quantization == *b.quantization));
  }

  detail::Shared<Data> data_;
};

/// The type as text: `f32[batch,3]`, `i8<0.5,-128>[4]` or `(f32[2], i64[2])`.
inline std::string to_string(const Type& type) {
  if (type.is_tuple()) return detail::cat("(", detail::join(type.members()), ")");
  return type == Type() ? "?" : detail::cat(type.element_type(), type.quantization(), type.shape());
}

/// False only if no value can have both types.
inline bool compatible(const Type& a, const Type& b) {
  if (a == b || a == Type() || b == Type()) return true;
  if (a.is_tuple() != b.is_tuple() || a.members().size() != b.members().size()) return false;
  for (std::size_t i = 0; i < a.members().size(); ++i) {
    if (!compatible(a.members()[i], b.members()[i])) return false;
  }
  const bool both_known =
      a.element_type() != ElementType::unknown && b.element_type() != ElementType::unknown;
  return (!both_known || (a.element_type() == b.element_type() && a.quantization() == b.quantization())) &&
         equal(a.shape(), b.shape()) != Truth::no;
}

}  // namespace graft
