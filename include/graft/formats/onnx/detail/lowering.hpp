#pragma once

// From a call to the operator of a given opset, and which opsets have one.

#include <graft/formats/onnx/detail/runtime_gaps.hpp>
#include <graft/formats/onnx/detail/source.hpp>
#include <graft/ir/basic_ops.hpp>
#include <graft/ops/activation.hpp>
#include <graft/ops/inference.hpp>

namespace graft::onnx::detail {

inline constexpr int no_opset = INT_MAX;

inline bool is_plumbing(Node node) {
  return node.is<op::TupleGetItem>() || node.is<op::MakeTuple>() || node.is<op::Return>();
}

/// One result of a node that is not tuple plumbing.
struct Value {
  Node producer;
  std::size_t index = 0;

  friend bool operator==(const Value&, const Value&) = default;
};

[[gnu::noinline]] inline Value resolve_element(const Node element) {
  std::vector<std::size_t> indices;
  for (Node node = element;;) {
    if (const auto item = node.as<op::TupleGetItem>()) {
      indices.push_back(static_cast<std::size_t>(item->index));
      node = node.input(0);
    } else if (node.is<op::MakeTuple>() && !indices.empty()) {
      node = node.input(indices.back());
      indices.pop_back();
    } else {
      const bool is_tuple = node && node.type().is_tuple();
      if (!node || node.is<Body>() || indices.size() != (is_tuple ? 1 : 0))
        fail(element, " is not a value that ONNX can hold");
      return {node, is_tuple ? indices[0] : 0};
    }
  }
}

/// What an operand comes to once tuples are seen through.
inline Value resolve(Node node) {
  return node.is<op::TupleGetItem>() || node.type().is_tuple() ? resolve_element(node) : Value{node};
}

/// The attribute that stands for an operand in older opsets. Unset if none can.
inline AttributeValue operand_as_attribute(Kind kind, Node operand) {
  const auto constant = operand.as<Constant>();
  if (!constant) return {};
  if (kind == Kind::integers_became_operand) {
    if (constant->rank() > 1 || !is_integral(constant->element_type())) return {};
    return constant->to_vector<std::int64_t>();
  }
  if (kind == Kind::floats_became_operand)
    return constant->element_type() == ElementType::f32 ? constant->to_vector<float>() : AttributeValue();
  if (kind == Kind::count_became_operand)
    return constant->size() == 1 ? constant->at<std::int64_t>(0) : AttributeValue();
  if (constant->size() != 1 || !is_floating(constant->element_type())) return {};
  const auto narrowed = constant->at<float>(0);
  return narrowed == constant->at(0) ? AttributeValue(narrowed) : AttributeValue();
}

inline std::size_t position_of(std::span<const Attribute> attributes, std::string_view name) {
  std::size_t position = 0;
  while (position < attributes.size() && attributes[position].name != name) ++position;
  if (position == attributes.size())
    fail("its ONNX row names an attribute ", quote(name), ", which it lacks");
  return position;
}

inline bool is_last_axis(std::int64_t axis, const Shape& shape) {
  return axis == -1 || (axis >= 0 && shape.has_rank(static_cast<std::size_t>(axis) + 1));
}

/// True for an omitted operand too.
inline bool may_be_i64_list(Node operand) {
  if (!operand) return true;
  const ElementType type = operand.element_type();
  return (type == ElementType::i64 || type == ElementType::unknown) &&
         (!operand.shape().has_rank() || operand.shape().has_rank(1));
}

/// Whether `test(item)` holds for a TupleGetItem that takes this result.
template <class Test>
bool any_element(Node tuple, std::size_t index, Test&& test) {
  bool found = false;
  for_each_use(Access::live(tuple), [&](const Edge& use) {
    const auto item = Access::handle(use.user).as<op::TupleGetItem>();
    found = found || !item || (static_cast<std::size_t>(item->index) == index && test(item));
  });
  return found;
}

/// An attribute as one opset has it.
struct LoweredAttribute : Attribute {
  /// Otherwise the operator means the same without it.
  bool is_needed = false;
};

/// A call, seen through its row.
class Lowering {
 public:
  Lowering(const Operator& op, Node call) : op_(op), call_(call) {}

  /// The first opset in which the call can be put at all.
  int first_encodable() {
    int first = op_.row->since;
    for (const Difference& difference : op_.differences) {
      if (difference.opset > first && !fits_older_form(difference)) first = difference.opset;
    }
    return first;
  }

  /// The first opset whose definition allows it too. Files often overstep that, and runtimes let them.
  int first_allowed() {
    const Node first_operand = call_.input(0);
    int first =
        std::max(first_encodable(), op_.row->first_opset != nullptr ? op_.row->first_opset(call_) : 0);
    if (first_operand) first = std::max(first, op_.row->types.first_opset(first_operand.element_type()));
    for (const Difference& difference : op_.differences) {
      if (difference.kind == Kind::negative_axis && difference.opset > first &&
          is_negative(difference.attribute))
        first = difference.opset;
    }
    if (op_.row->i64_list != 0 && !may_be_i64_list(call_.input(op_.row->i64_list))) return no_opset;
    return first <= op_.row->until ? first : no_opset;
  }

  /// All but graph attributes. The opset must not be before `first_encodable`.
  void lower_attributes(int opset, std::vector<LoweredAttribute>& out) {
    out.clear();
    for (std::size_t i = 0; i < op_.defaults.size(); ++i)
      out.push_back({attributes()[i], attributes()[i].value != op_.defaults[i].value});
    for (const Difference& difference : op_.differences) apply(difference, opset, out);
    std::erase_if(out, [](const Attribute& attribute) { return attribute.name.empty(); });
  }

 private:
  const std::vector<Attribute>& attributes() {
    if (attributes_.size() != op_.defaults.size()) attributes_ = call_.attributes();
    return attributes_;
  }

  std::size_t position(const Difference& difference) const {
    return position_of(op_.defaults, difference.attribute);
  }

  bool fits_older_form(const Difference& difference) {
    const Node operand = call_.input(difference.operand);
    if (became_operand(difference))
      return !operand || operand_as_attribute(difference.kind, operand).index() != 0;
    switch (difference.kind) {
      case Kind::added_attribute:
        return attributes()[position(difference)].value == op_.defaults[position(difference)].value;
      case Kind::added_operand: return !operand;
      case Kind::added_result:
        return !any_element(call_, difference.operand, [](Node item) { return item.use_count() != 0; });
      case Kind::last_axis_only:
        return is_last_axis(std::get<std::int64_t>(attributes()[position(difference)].value),
                            call_.input(0).shape());
      default: return true;
    }
  }

  bool is_negative(std::string_view name) {
    for (const Difference& difference : op_.differences) {
      if (!became_operand(difference) || difference.attribute != name) continue;
      const auto axes = known_integers(call_.input(difference.operand));
      return axes && std::any_of(axes->begin(), axes->end(), [](std::int64_t axis) { return axis < 0; });
    }
    return std::get<std::int64_t>(attributes()[position_of(op_.defaults, name)].value) < 0;
  }

  /// An attribute that the opset lacks loses its name.
  void apply(const Difference& difference, int opset, std::vector<LoweredAttribute>& out) const {
    const bool older = opset < difference.opset;
    const Node operand = call_.input(difference.operand);
    if (became_operand(difference) && older && operand)
      out.push_back({{difference.attribute, operand_as_attribute(difference.kind, operand)}, true});
    switch (difference.kind) {
      case Kind::required_attribute: out[position(difference)].is_needed = true; break;
      case Kind::added_attribute:
        if (older) out[position(difference)].name = {};
        break;
      case Kind::fixed_attribute:
        if (older && opset >= difference.from) out.push_back({{difference.attribute, difference.value}});
        break;
      case Kind::last_axis_only:
        if (auto& axis = out[position(difference)]; older)
          axis.is_needed = axis.value != AttributeValue(difference.value);
        break;
      case Kind::result_count:
        out[position(difference)].is_needed = true;
        if (older || operand) out[position(difference)].name = {};
        break;
      default: break;
    }
  }

  const Operator& op_;
  Node call_;
  std::vector<Attribute> attributes_;
};

/// What a model's Target asks.
struct FirstVersion {
  const OperatorTable* table;
  std::vector<Import> imports;
  int opset;
  /// Keeps the names of the imports alive.
  std::shared_ptr<const void> owner;

  std::optional<int> operator()(const Node& call) const {
    // In the oldest files a body's constants are Constant nodes, which hold only floats before opset 9.
    if (call.is<Constant>() && opset < 9 && call.graph().parent() && !is_floating(call.element_type()))
      return 9;
    if (call.kind() != NodeKind::call || is_plumbing(call) || call.is<op::Opaque>()) return 0;
    const Operator* op = table->find(call);
    // Rules make a Swish where there was none, which must not stop the model from loading.
    if (op == nullptr || (call.is<op::Swish>() && opset > last_loading_opset("Swish"))) return std::nullopt;
    const int first = Lowering(*op, call).first_allowed();
    if (first == no_opset) return std::nullopt;
    if (op->row->domain.empty()) {
      if (!is_known_opset(opset) || opset > op->row->until) return std::nullopt;
      return std::max(first, oldest_opset);
    }
    const int version = imported_version(imports, op->row->domain);
    return version == 0 || (version >= first && version <= op->row->until) ? std::optional(0) : std::nullopt;
  }
};

inline void check_opset(int opset) {
  if (!is_known_opset(opset))
    fail("graft writes opsets ", oldest_opset, " to ", newest_opset, ", not ", opset);
}

inline Target target_for(const OperatorTable& table, int opset) {
  check_opset(opset);
  return Target::of_format(std::string(format_name), opset, FirstVersion{&table, {}, opset, nullptr});
}

inline Target target_for(const ModelSource& source, int opset) {
  return Target::of_format(std::string(format_name), opset,
                           FirstVersion{source.table, source.imports, opset, source.file->owner});
}

}  // namespace graft::onnx::detail
