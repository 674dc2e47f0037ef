#pragma once

#include <algorithm>
#include <functional>
#include <graft/core/type_list.hpp>
#include <graft/ir/builder.hpp>
#include <graft/ir/model.hpp>
#include <graft/ops/quantized.hpp>
#include <graft/passes/detail/sliding_layer.hpp>
#include <graft/pattern/detail/tree.hpp>
#include <graft/pattern/predicates.hpp>
#include <string>
#include <vector>

namespace graft {
namespace legal::detail {

using namespace passes::detail;

/// Whether it computes something, as a parameter, a constant or a tuple does not.
inline bool is_operation(Node node) {
  return node.kind() == NodeKind::call && !node.is<op::Return>() && !node.is<op::MakeTuple>() &&
         !node.is<op::TupleGetItem>();
}

/// Whether `test(Type)` holds for a call's results and the operands that `counts(Node)`.
bool every_tensor(Node call, const auto& counts, const auto& test) {
  const Operands x = call.inputs();
  const std::vector<Type> results = call.type().is_tuple() ? call.type().members() : std::vector{call.type()};
  return std::all_of(results.begin(), results.end(), test) &&
         std::all_of(x.begin(), x.end(), [&](Node operand) {
           return !operand || operand.is<Body>() || !counts(operand) || test(operand.type());
         });
}

/// The operation of an `op::Quantized` as a call of its own, on reals, in a scratch model.
inline Node operation_inside(Call<op::Quantized> call, Model& scratch) {
  Builder builder(scratch.graph());
  std::vector<Node> operands = call.inputs().to_vector();
  for (Node& x : operands) {
    if (!x) continue;
    const Type type = x.type().is_quantized() ? Type(ElementType::f32, x.shape()) : x.type();
    x = x.is<Constant>() && !x.type().is_quantized() ? Node(builder.constant(*x.as<Constant>()))
                                                     : builder.parameter("", type);
  }
  return builder.call_erased(call->operation.info(), call->operation.erased(), operands);
}

}  // namespace legal::detail

/// The calls that a device runs: some node types, within limits. It says nothing about a model's file format.
///
///     const auto chip = DeviceTarget::of<TypeList<op::Conv, op::Relu>>("acme")
///                           .limit<op::Conv>(kernel_at_most(3)).max_rank(4);
class DeviceTarget {
 public:
  /// A target that has every call of the node types in the TypeList Ops. `name` appears in messages. For a
  /// TFLite layer on quantised values, list both `op::Quantized` and the layer's own operator.
  template <class Ops>
  static DeviceTarget of(std::string name) {
    DeviceTarget device;
    device.name_ = std::move(name);
    for_each_type<Ops>([&]<class Op> { device.types_.push_back(type_id<Op>); });
    return device;
  }

  /// A target that has whatever a file format can write at its version, such as `model.format()`, and the
  /// unknown operators that came with the file.
  DeviceTarget(const Target& format)
      : name_(format.version() > 0 ? graft::detail::cat(format.format(), " ", format.version())
                                   : format.format()),
        format_(format) {}

  /// A copy in which calls of these node types must satisfy a Predicate. With no types named, all calls must.
  template <class... Ops, class Test, class Describe>
  [[nodiscard]] DeviceTarget limit(const pattern::Predicate<Test, Describe>& wanted) const {
    using Handle = typename graft::detail::patterns::CallHandle<graft::detail::Pack<Ops...>>::Type;
    DeviceTarget device = *this;
    device.limits_.push_back({{type_id<Ops>...}, wanted.describe(), [wanted](Node call) {
                                using graft::detail::ir::Access;
                                return graft::detail::patterns::holds(
                                    wanted, Access::handle<Handle>(Access::raw(call)), nullptr);
                              }});
    return device;
  }

  /// A copy in which each operand and result must have a known rank of at most `rank`.
  [[nodiscard]] DeviceTarget max_rank(std::size_t rank) const {
    const auto fits = [=](const Type& type) {
      return type.shape().has_rank() && type.shape().rank() <= rank;
    };
    return limit(pattern::Predicate{
        [=](Node call) { return legal::detail::every_tensor(call, [](Node) { return true; }, fits); },
        [=] { return graft::detail::cat("ranks of at most ", rank); }});
  }

  /// A copy in which each operand and result must have one of these element types. Constant indices and sizes
  /// are exempt, and so are the unquantised constants of an `op::Quantized`, such as a Clip's bounds.
  [[nodiscard]] DeviceTarget element_types(const std::vector<ElementType>& types) const {
    const auto test = [=](Node call) {
      const auto counts = [&](Node x) {
        return !x.is<Constant>() || x.type().is_quantized() ||
               !(call.is<op::Quantized>() || graft::detail::ops::holds_sizes(x.element_type()));
      };
      return legal::detail::every_tensor(call, counts, [&](const Type& type) {
        return std::count(types.begin(), types.end(), type.element_type()) != 0;
      });
    };
    return limit(
        pattern::Predicate{test, [=] { return "elements of type " + graft::detail::join(types, " or "); }});
  }

  const std::string& name() const { return name_; }

  /// Why the device cannot run the node, such as "acme needs strides of at most 1". Empty if it can.
  std::string objection(Node node) const {
    if (!legal::detail::is_operation(node)) return {};
    if (format_)
      return node.is<op::Opaque>() || format_->has(node) ? broken_limit(node, true)
                                                         : name_ + " has no such " + operator_name(node);
    if (!lists(types_, node)) return name_ + " has no " + operator_name(node);
    const auto quantized = node.as<op::Quantized>();
    if (std::string broken = broken_limit(node, true); !quantized || !quantized->operation || !broken.empty())
      return broken;
    Model scratch;
    const Node inner = legal::detail::operation_inside(quantized, scratch);
    return lists(types_, inner) ? broken_limit(inner, false) : name_ + " has no " + operator_name(inner);
  }

  /// Whether the device can run the node.
  bool has(Node node) const { return objection(node).empty(); }

  /// For `Model::set_target`, after which rules make only what the device runs.
  operator Target() const {
    return {name_, 0, [device = *this](const Node& node) {
              return device.has(node) ? std::optional(0) : std::nullopt;
            }};
  }

 private:
  struct Limit {
    /// Empty for all.
    std::vector<TypeId> types;
    std::string wanted;
    std::function<bool(Node)> holds;
  };

  DeviceTarget() = default;

  static bool lists(const std::vector<TypeId>& types, Node call) {
    return std::find(types.begin(), types.end(), call.op().id) != types.end();
  }

  std::string broken_limit(Node call, bool with_general) const {
    for (const Limit& limit : limits_) {
      if ((limit.types.empty() ? with_general : lists(limit.types, call)) && !limit.holds(call))
        return name_ + " needs " + limit.wanted;
    }
    return {};
  }

  std::string name_;
  std::optional<Target> format_;
  std::vector<TypeId> types_;
  std::vector<Limit> limits_;
};

namespace pattern {

/// An integer attribute, or each entry of a list, is at most `most`. The name is the one that printing
/// the call shows, such as "transA" for the field `trans_a`. Throws if the node type has no such attribute.
constexpr auto attribute_at_most(const char* name, std::int64_t most) {
  const auto test = [=](Node call) {
    for (const auto& [key, value] : call.attributes()) {
      if (key != name) continue;
      if (const auto* number = std::get_if<std::int64_t>(&value)) return *number <= most;
      if (const auto* list = std::get_if<Extents>(&value))
        return std::all_of(list->begin(), list->end(), [&](std::int64_t entry) { return entry <= most; });
      if (std::holds_alternative<std::monostate>(value)) return true;
    }
    detail::fail(call.op().name, " has no integer attribute ", detail::quote(name));
  };
  return Predicate{test, [=] { return detail::cat(name, " of at most ", most); }};
}

/// The window of a convolution or pool spans at most this many elements along each axis, not counting
/// dilation. Throws for a call that has no window.
constexpr auto kernel_at_most(std::int64_t most) {
  const auto test = [=](Node call) {
    const passes::detail::SlidingLayer layer(call);
    if (layer.layout().channel_axis == 0) detail::fail(call.op().name, " has no kernel");
    for (std::size_t axis = 0; call.shape().has_rank() && axis < layer.spatial_rank(); ++axis) {
      if (at_most(layer.kernel(axis), most) != Truth::yes) return false;
    }
    return call.shape().has_rank();
  };
  return Predicate{test, [=] { return detail::cat("kernels of at most ", most, " along each axis"); }};
}

}  // namespace pattern
}  // namespace graft
