#pragma once

// The node types that every graph needs: its result, tuples, and whatever graft does not know.

#include <graft/ir/node.hpp>
#include <string>
#include <vector>

namespace graft {
namespace op {

/// Its operands as one value.
struct MakeTuple {
  static constexpr Arity arity{0, Arity::unlimited};

  Type infer(Operands x) const {
    std::vector<Type> members;
    members.reserve(x.size());
    for (const Node operand : x) members.push_back(operand.type());
    return Type::tuple(std::move(members));
  }
};

/// The end of a graph. Its operands are the graph's outputs.
struct Return {
  static constexpr Arity arity{0, Arity::unlimited};
  static constexpr Traits traits = Traits::unrepeatable;

  Type infer(Operands x) const { return MakeTuple{}.infer(x); }
};

/// One result of a call that has several.
struct TupleGetItem {
  static constexpr Arity arity{1};

  std::int64_t index = 0;

  static void attributes(auto& self, auto& visit) { visit("index", self.index); }

  Type infer(Operands x) const {
    const Type& tuple = x[0].type();
    if (tuple == Type() && index >= 0) return {};
    if (index < 0 || index >= std::ssize(tuple.members())) detail::fail(tuple, " has no member ", index);
    return tuple.members()[static_cast<std::size_t>(index)];
  }
};

/// An operator that graft does not know. It is kept whole, and nothing is assumed about it.
struct Opaque {
  static constexpr Arity arity{0, Arity::unlimited};
  static constexpr Traits traits = Traits::unrepeatable;

  std::string domain = {};
  std::string op_type = {};
  /// What the file says that it gives: a tuple if there are several results.
  Type result = {};
  /// Whatever its format needs to write it again, in that format's own encoding.
  std::string encoded = {};
  /// Why an operator that graft has was not read as its node type, in words that follow its name, such as
  /// "at opset 6". Only messages use it.
  std::string reason = {};
  /// For an ONNX operator, the version of its domain, and its attributes for rules to read. Tensors and
  /// graphs have no value here, and a type is its element type and whether it is a sequence. Writers use only
  /// `encoded`.
  int version = 0;
  std::vector<std::pair<std::string, AttributeValue>> file_attributes = {};

  static void attributes(auto& self, auto& visit) {
    visit("domain", self.domain);
    visit("op_type", self.op_type);
  }

  Type infer(Operands /*x*/) const { return result; }
};

}  // namespace op

/// The name of a node's type; for an Opaque, the name that its file gave.
inline std::string operator_name(Node node) {
  const auto opaque = node.as<op::Opaque>();
  if (!opaque) return std::string(node.op().name);
  return opaque->domain.empty() ? opaque->op_type : opaque->domain + "." + opaque->op_type;
}

/// A node as messages name it: "Conv 'stem/conv1'".
[[gnu::cold]] inline std::string to_string(Node node) {
  if (!node) return "nothing";
  if (!node.is_alive()) return detail::cat("dropped node #", node.id());
  const std::string quoted_type = detail::quote(operator_name(node));
  const bool named = !node.name().empty() || !node.label().empty();
  return detail::cat(quoted_type.substr(1, quoted_type.size() - 2), " ",
                     named ? detail::quote(node.full_name()) : detail::cat("#", node.id()));
}

}  // namespace graft
