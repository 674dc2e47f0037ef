#pragma once

#include <concepts>
#include <cstdint>
#include <graft/core/formula.hpp>
#include <graft/core/type_id.hpp>
#include <graft/ir/attribute.hpp>
#include <graft/ir/type.hpp>
#include <new>
#include <optional>
#include <string_view>

namespace graft {
namespace runtime {
struct Request;
struct Routine;
}  // namespace runtime

class AxisMove;
class Operands;

/// How many operands a node type takes: `{count}`, or `{fewest, most}`. Those past the fewest may be omitted.
struct Arity {
  /// The `max` of a node type that takes any number of operands.
  static constexpr std::size_t unlimited = SIZE_MAX;

  std::size_t min = 0;
  std::size_t max = min;

  constexpr bool allows(std::size_t count) const { return count >= min && count <= max; }
};

/// Facts about a node type that patterns and passes rely on. Combine them with `|`.
enum class Traits : std::uint32_t {
  none = 0,
  /// Its two operands may change places.
  commutative = 1,
  /// Chains of it may be regrouped, up to rounding.
  associative = 2,
  /// Each result element depends on the same element of each operand, after NumPy broadcasting.
  elementwise = 4,
  /// Equal operands may give different results, so it is never folded or merged.
  unrepeatable = 8,
};

/// All that are in either set.
constexpr Traits operator|(Traits a, Traits b) {
  return static_cast<Traits>(static_cast<std::uint32_t>(a) | static_cast<std::uint32_t>(b));
}

/// Whether `set` holds all of `wanted`.
constexpr bool has(Traits set, Traits wanted) { return (set | wanted) == set; }

/// Estimates of a call's work, where that is more than the sizes of its operands and result suggest.
struct Cost {
  double multiply_adds = 0;
  /// Comparisons, copies and the like.
  double other_steps = 0;
  /// Elements held on the way, other than copies of the operands and the result.
  double scratch = 0;
};

/// A node type is a struct whose fields are its attributes:
///
///     struct Scale {
///       static constexpr Arity arity{1};
///       static constexpr Traits traits = Traits::elementwise;  // optional
///       float factor = 1;
///       static void attributes(auto& self, auto& visit) { visit("factor", self.factor); }
///       Type infer(Operands x) const { return x[0].type().without_values(); }
///     };
///
/// `attributes` lists the fields, if there are any; AttributeValue gives the types that they may have.
/// `infer` returns the result's type, which is a `Type::tuple` for several results, and throws an Error if
/// the operands provably do not fit. A node type is identified by a hash of its qualified name, so give it a
/// namespace of your own. Its evaluator is a free function there: see Inputs. These members are optional:
///
///     auto scalar(auto x) const;
///     Cost cost(Operands x, const Type& result) const;
///     bool move_axes(AxisMove& change);
///     std::optional<runtime::Routine> prepare(const runtime::Request&) const;
///
/// - `scalar` computes one element of the result from that of the only operand, which is floating-point. The
///   type then needs no `evaluate`, and a Session fuses it into the layer before it. If it is a template, it
///   is also called on a Formula to make OpenCL code, so write `math::exp(x)` for `std::exp(x)`. A
///   `double scalar(double x) const` may call anything, and runs on the CPU.
/// - `cost` estimates the work, for the limits of constant folding and for `graft show`.
/// - `move_axes` adapts the attributes to operands whose axes are in another order, which lets passes move
///   Transposes through the call. For one axis, write `return change.move(axis);`. An elementwise type needs
///   none.
/// - `prepare` gives a Session a fast kernel for the sizes in the request. If it returns nothing, or an
///   operand is empty, the call runs on its evaluator.
template <class Op>
concept NodeType = std::copyable<Op> && requires {
  { Op::arity } -> std::convertible_to<Arity>;
};

/// A node type's `traits`, or none.
template <class Op>
inline constexpr Traits traits_of = [] {
  if constexpr (requires { Op::traits; }) {
    return Op::traits;
  } else {
    return Traits::none;
  }
}();

/// A node type with its C++ type erased, which is how a graph holds it. `op` points to a value of that type.
struct OpInfo {
  TypeId id{};
  /// The node type's `short_name`, such as "Conv".
  std::string_view name;
  Arity arity;
  Traits traits = Traits::none;
  /// Zero for a type without attributes.
  std::size_t size = 0;
  void (*copy)(void* place, const void* op) = nullptr;
  void (*destroy)(void* op) = nullptr;
  Type (*infer)(const void* op, const Operands& operands) = nullptr;
  std::vector<Attribute> (*attributes)(const void* op) = nullptr;
  /// Null unless the node type has `scalar`.
  double (*scalar)(const void* op, double x) = nullptr;
  /// Null unless the node type has `cost`.
  Cost (*cost)(const void* op, const Operands& operands, const Type& result) = nullptr;
  /// Null unless the node type has `move_axes`.
  bool (*move_axes)(void* op, AxisMove& move) = nullptr;
  /// Null unless the node type has `prepare`.
  void (*prepare)(const void* op, const runtime::Request& request,
                  std::optional<runtime::Routine>& routine) = nullptr;
  /// `formula_of` the node type, if it has a `scalar`.
  std::string (*formula)(const void* op) = nullptr;
};

namespace detail::ir {

/// The part of an OpInfo that lets a node keep a Payload.
template <class Payload>
constexpr OpInfo storage_info(TypeId id, std::string_view name) {
  static_assert(alignof(Payload) <= alignof(std::int64_t), "graft: a node type must not be over-aligned");
  OpInfo info;
  info.id = id;
  info.name = name;
  if constexpr (!std::is_empty_v<Payload>) {
    info.size = sizeof(Payload);
    info.copy = [](void* place, const void* op) { new (place) Payload(*static_cast<const Payload*>(op)); };
    info.destroy = [](void* op) { static_cast<Payload*>(op)->~Payload(); };
  }
  return info;
}

template <class Op>
const Op& op_at(const void* op) {
  if constexpr (std::is_empty_v<Op>) {
    static constexpr Op stateless{};
    return stateless;
  } else {
    return *static_cast<const Op*>(op);
  }
}

template <class Op>
concept HasScalar = requires(const Op& op) { op.scalar(0.0); };

template <class Op>
constexpr void add_optional_members(OpInfo& info) {
  if constexpr (HasScalar<Op>) {
    static_assert(
        Op::arity.max == 1 && has(traits_of<Op>, Traits::elementwise),
        "graft: `scalar` is for a node type of one operand whose traits include Traits::elementwise");
    info.scalar = [](const void* op, double x) -> double { return op_at<Op>(op).scalar(x); };
    info.formula = [](const void* op) { return formula_of(op_at<Op>(op)); };
  }
  if constexpr (requires(const Op& op, const runtime::Request& request) { op.prepare(request); }) {
    info.prepare = [](const void* op, const runtime::Request& request, auto& routine) {
      routine = op_at<Op>(op).prepare(request);
    };
  }
  if constexpr (requires(const Op& op, const Operands& x, const Type& result) { op.cost(x, result); }) {
    info.cost = [](const void* op, const Operands& x, const Type& result) -> Cost {
      return op_at<Op>(op).cost(x, result);
    };
  }
  if constexpr (requires(Op& op, AxisMove& move) { op.move_axes(move); }) {
    info.move_axes = [](void* op, AxisMove& move) -> bool {
      return std::is_empty_v<Op> ? Op().move_axes(move) : static_cast<Op*>(op)->move_axes(move);
    };
  }
}

template <class Op>
constexpr OpInfo make_op_info() {
  static_assert(
      std::is_empty_v<Op> || ListsAttributes<Op>,
      "graft: a node type with fields must list them in `static void attributes(auto& self, auto& visit)`");
  OpInfo info = storage_info<Op>(type_id<Op>, short_name<Op>);
  info.arity = Op::arity;
  info.traits = graft::traits_of<Op>;
  constexpr bool infers = requires(const Op& op, const Operands& operands) { op.infer(operands); };
  static_assert(
      infers, "graft: a node type needs a `Type infer(Operands x) const` that gives the type of its result");
  if constexpr (infers)
    info.infer = [](const void* op, const Operands& operands) -> Type {
      return op_at<Op>(op).infer(operands);
    };
  if constexpr (ListsAttributes<Op>)
    info.attributes = [](const void* op) { return attributes_of(op_at<Op>(op)); };
  add_optional_members<Op>(info);
  return info;
}

}  // namespace detail::ir

/// The OpInfo of a node type.
template <NodeType Op>
inline constexpr OpInfo op_info = detail::ir::make_op_info<Op>();

}  // namespace graft
