#pragma once

// How a node type appears in ONNX files.

#include <array>
#include <climits>
#include <cstdint>
#include <graft/formats/onnx/detail/difference.hpp>
#include <graft/ir/node.hpp>
#include <initializer_list>
#include <span>
#include <string_view>

namespace graft::onnx {

/// The first opset of the standard domain whose operators graft reads as node types.
inline constexpr int oldest_opset = 7;
/// The last such opset. Later releases may raise it.
inline constexpr int newest_opset = 29;

/// One way in which files differ from a node type. The functions below make these, and only graft looks
/// inside.
using Difference = detail::Difference;

/// An attribute that is written even at its default value.
constexpr Difference required_attribute(std::string_view name) {
  return {Difference::Kind::required_attribute, name};
}

/// An attribute that must be at its default before `opset`.
constexpr Difference added_attribute(std::string_view name, int opset) {
  return {Difference::Kind::added_attribute, name, opset};
}

/// An operand that must be omitted before `opset`.
constexpr Difference added_operand(std::size_t operand, int opset) {
  return {Difference::Kind::added_operand, {}, opset, operand};
}

/// A result that must be unused before `opset`.
constexpr Difference added_result(std::size_t result, int opset) {
  return {Difference::Kind::added_result, {}, opset, result};
}

/// An i64 list operand that was an attribute before `opset`, and so must be constant there.
constexpr Difference integers_became_operand(std::string_view name, std::size_t operand, int opset) {
  return {Difference::Kind::integers_became_operand, name, opset, operand};
}

/// The same for a float attribute that became a scalar of the first operand's element type.
constexpr Difference element_became_operand(std::string_view name, std::size_t operand, int opset) {
  return {Difference::Kind::element_became_operand, name, opset, operand};
}

/// The same for a float attribute that became an f32 scalar.
constexpr Difference float_became_operand(std::string_view name, std::size_t operand, int opset) {
  return {Difference::Kind::float_became_operand, name, opset, operand};
}

/// The same for a list of floats that became an f32 list.
constexpr Difference floats_became_operand(std::string_view name, std::size_t operand, int opset) {
  return {Difference::Kind::floats_became_operand, name, opset, operand};
}

/// The same for an integer that became an i64 list of one.
constexpr Difference count_became_operand(std::string_view name, std::size_t operand, int opset) {
  return {Difference::Kind::count_became_operand, name, opset, operand};
}

/// An integer attribute of opsets `from` up to `before`, which the node type lacks: it means this value.
constexpr Difference fixed_attribute(std::string_view name, std::int64_t value, int from,
                                     int before = INT_MAX) {
  return {Difference::Kind::fixed_attribute, name, before, 0, value, from};
}

/// An attribute, or the operand that it became, whose axes may count from the end only from `opset`.
constexpr Difference negative_axis(std::string_view name, int opset) {
  return {Difference::Kind::negative_axis, name, opset};
}

/// Before `opset` the operator agrees with the node type only on the last axis, and has another default.
constexpr Difference last_axis_only(std::string_view name, int opset, std::int64_t old_default) {
  return {Difference::Kind::last_axis_only, name, opset, 0, old_default};
}

/// An attribute that holds the number of outputs. Files have it from `opset`, where `operand` is omitted.
constexpr Difference result_count(std::string_view name, int opset, std::size_t operand) {
  return {Difference::Kind::result_count, name, opset, operand};
}

/// A Body operand, which files hold in an attribute.
constexpr Difference graph_attribute(std::string_view name, std::size_t operand) {
  return {Difference::Kind::graph_attribute, name, INT_MAX, operand};
}

/// The first opset in which an operator takes each element type. By default it takes them all.
class ElementHistory {
 public:
  /// This history, with more types from `opset` on.
  constexpr ElementHistory from(int opset, std::initializer_list<ElementType> types) const {
    ElementHistory longer = *this;
    longer.restricted_ = true;
    for (const ElementType type : types)
      longer.first_.at(static_cast<std::size_t>(type)) = static_cast<std::uint16_t>(opset);
    return longer;
  }

  /// INT_MAX if there is none.
  constexpr int first_opset(ElementType type) const {
    const auto index = static_cast<std::size_t>(type);
    if (!restricted_ || type == ElementType::unknown) return 0;
    return index < first_.size() && first_[index] != 0 ? first_[index] : INT_MAX;
  }

 private:
  std::array<std::uint16_t, graft::detail::element_traits.size()> first_{};
  bool restricted_ = false;
};

/// The operator that a node type is read from and written as. Attributes and operands map by name and
/// position, apart from `differences`. It gains only trailing fields with defaults.
struct Row {
  std::string_view name{};
  /// Empty for the standard domain.
  std::string_view domain{};
  /// The first and last versions of the domain that have the operator.
  int since = 1;
  int until = INT_MAX;
  /// How many outputs it has. The node type gives a tuple if there can be several.
  Arity outputs{1};
  /// Omitted operands are written as empty inputs up to this number.
  std::size_t min_inputs = 0;
  /// Of the first operand.
  ElementHistory types{};
  std::array<Difference, 6> differences{};
  /// Any further condition: the first version that allows this call.
  int (*first_opset)(Node call) = nullptr;
  /// An operand after the first, such as sizes or axes, that files must have as a list of i64.
  std::size_t i64_list = 0;
  /// Whether runtimes want this optional output even if nothing uses it.
  bool (*needs_output)(Node call, std::size_t index) = nullptr;
  /// If the operator has outgrown the node type: what a file's node has that the type may not hold, such as
  /// "with a first operand whose rank is not 2". Empty if there is nothing.
  std::string_view (*beyond_type)(std::span<const Node> inputs, int opset) = nullptr;
};

/// Specialise this to give a node type a row:
///
///     template <>
///     inline constexpr graft::onnx::Row graft::onnx::row<Scale>{.name = "Scale", .domain = "com.example"};
template <class Op>
inline constexpr Row row = Row{};

}  // namespace graft::onnx
