#pragma once

// What a definition reads an unknown operator through. An attribute or operand that it never asks for may
// change the meaning, so the call then stays as it is.

#include <graft/legalize/detail/building.hpp>
#include <graft/passes/detail/recurrent_building.hpp>
#include <set>

namespace graft::legal::detail {

/// Its words follow the operator's name: "with attribute 'causal' = 0".
struct Undefined : Error {
  using Error::Error;
};

template <class... Parts>
[[noreturn, gnu::cold]] void undefined(const Parts&... parts) {
  throw Undefined(cat(parts...));
}

inline std::size_t known_rank(Node value) {
  if (!value.shape().has_rank()) undefined("on an operand of unknown rank");
  return value.shape().rank();
}

class UnknownCall {
 public:
  explicit UnknownCall(Call<op::Opaque> call) : call_(call) {}

  std::size_t operand_count() const { return call_.inputs().size(); }

  /// Empty if it is omitted.
  Node optional(std::size_t index) {
    taken_operands_.insert(index);
    return call_.input(index);
  }

  Node operator[](std::size_t index) {
    if (!optional(index)) undefined("without operand ", index);
    return call_.input(index);
  }

  Node of_rank(std::size_t index, std::size_t rank) {
    const Node operand = (*this)[index];
    if (known_rank(operand) != rank) undefined("with ", operand.type(), " as operand ", index);
    return operand;
  }

  bool uses_result(std::int64_t index) const {
    const std::vector<Use> uses = call_.users();
    return std::any_of(uses.begin(), uses.end(), [&](const Use& use) {
      const auto item = use.user.as<op::TupleGetItem>();
      return item && item->index == index && item.use_count() != 0;
    });
  }

  /// Null if the file leaves it out.
  const AttributeValue* find(std::string_view name) {
    taken_attributes_.insert(name);
    for (const auto& [key, value] : call_->file_attributes) {
      if (key == name) return &value;
    }
    return nullptr;
  }

  template <class T>
  T attribute(std::string_view name, T value) {
    const AttributeValue* given = find(name);
    if (given != nullptr && !graft::detail::ir::from_attribute(*given, value))
      undefined("with this attribute ", quote(name));
    return value;
  }

  std::int64_t integer(std::string_view name, std::int64_t fallback = 0) { return attribute(name, fallback); }

  /// One that must be positive, and small enough for products of two.
  std::int64_t count(std::string_view name, std::int64_t fallback = 0) {
    const std::int64_t value = integer(name, fallback);
    if (value < 1 || value > INT32_MAX) undefined("with attribute ", quote(name), " = ", value);
    return value;
  }

  /// The definition holds only for this value, which is the default.
  template <class T>
  void expect(std::string_view name, const T& usual) {
    if (const T value = attribute(name, usual); value != usual)
      undefined("with attribute ", quote(name), " = ", value);
  }

  /// A node type with those of its attributes that the call has.
  template <class Op>
  Op settings(Op op = {}) {
    for (const Attribute& own : attributes_of(op)) {
      const AttributeValue* given = find(own.name);
      if (given != nullptr && !set_attribute(op, own.name, *given))
        undefined("with this attribute ", quote(own.name));
    }
    return op;
  }

  void check_all_taken() const {
    for (const auto& [name, value] : call_->file_attributes) {
      if (!taken_attributes_.contains(name)) undefined("with attribute ", quote(name));
    }
    for (std::size_t i = 0; i < operand_count(); ++i) {
      if (call_.input(i) && !taken_operands_.contains(i)) undefined("with operand ", i);
    }
  }

 private:
  Call<op::Opaque> call_;
  std::set<std::size_t> taken_operands_;
  std::set<std::string_view> taken_attributes_;
};

/// An empty one is a result that the definition does not give.
using Results = std::vector<Node>;

struct Definition {
  std::string_view domain, op_type;
  Results (*build)(Builder&, UnknownCall&);
  /// The first and last versions of the domain that it holds for. TFLite's operators have version 0.
  int since = 1, until = 1;
};

/// The newest opset that the definitions were checked against.
inline constexpr int checked_opset = 29;

inline constexpr std::string_view microsoft = "com.microsoft";

inline std::int64_t static_size(Node value, std::int64_t axis) {
  const std::int64_t size = value.shape()[axis].constant().value_or(0);
  if (size < 1) undefined("on ", value.type(), ", whose axis ", axis, " has no static size");
  return size;
}

/// As an i64 scalar.
inline Node size_along(Builder& b, Node value, std::int64_t axis) {
  return b.call<op::Gather>(b.call<op::Shape>(value), Tensor::scalar(axis));
}

inline Node counting_to(Builder& b, Node end) { return b.call<op::Range>(0, end, 1); }

inline Node with_unit_axes(Builder& b, Node value, const Extents& axes) {
  return b.call<op::Unsqueeze>(value, ints(axes));
}

inline Node plus(Builder& b, Node value, Node addend) {
  return addend ? b.call<op::Add>(value, addend) : value;
}

inline std::vector<Node> split_last_axis(Builder& b, Node value, const Extents& sizes) {
  const Node tuple = b.call(op::Split{-1, std::ssize(sizes)}, value, ints(sizes));
  std::vector<Node> parts(sizes.size());
  for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = b.element(tuple, i);
  return parts;
}

}  // namespace graft::legal::detail
