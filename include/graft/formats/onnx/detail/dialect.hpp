#pragma once

// The versions that a model is written at, and what follows from them: which nodes the file will have.

#include <graft/formats/onnx/detail/lowering.hpp>

namespace graft::onnx::detail {

/// For a graph built in code: new enough to have axes as inputs, and old enough for any current runtime.
inline constexpr int preferred_opset = 18;

inline bool is_initializer_node(Node node) {
  const auto opaque = node.as<op::Opaque>();
  return opaque && opaque->domain == initializer_domain;
}

class Dialect {
 public:
  Dialect(const Model& model, const OperatorTable& table)
      : table_(table), source_(model.user_data().get<ModelSource>()) {
    if (source_ != nullptr) imports_ = source_->imports;
    opset_ =
        model.format().format() == format_name ? model.format().version() : imported_version(imports_, "");
    if (opset_ == 0) opset_ = choose_opset(model);
    ir_version_ =
        source_ != nullptr ? source_->ir_version : std::max(first_ir_with_defaults, ir_version_for(opset_));
    for (Import& import : imports_) {
      if (is_standard(import.domain) && import.version == imported_version(source_->imports, ""))
        import.version = opset_;
    }
    if (source_ == nullptr) require_import("", opset_);
  }

  /// Null for a model that was not read from ONNX.
  const ModelSource* source() const { return source_; }
  std::int64_t ir_version() const { return ir_version_; }
  const std::vector<Import>& imports() const { return imports_; }

  const Operator& operator_of(Node call) const {
    const Operator* op = table_.find(call);
    if (op == nullptr) fail("the op set has no ONNX row for its node type");
    return *op;
  }

  /// Whether it is a result of a node type with a domain of its own, whose type no other tool can infer.
  bool is_custom_result(Node value) const {
    const Operator* op = table_.find(value.is<op::TupleGetItem>() ? value.input(0) : value);
    return op != nullptr && !is_standard(op->row->domain);
  }

  /// Imports the domain at `version` unless it has been, and gives the version that holds.
  int require_import(std::string_view domain, int version) {
    if (const int imported = imported_version(imports_, domain); imported != 0) return imported;
    if (is_standard(domain) && imports_.empty() && source_ != nullptr) return opset_;
    return imports_.emplace_back(Import{domain, is_standard(domain) ? opset_ : version, {}}).version;
  }

  int opset_of(const Operator& op) const {
    if (op.row->domain.empty()) return opset_;
    const int imported = imported_version(imports_, op.row->domain);
    return imported != 0 ? imported : op.row->since;
  }

  /// False for a constant all of whose users take it as an attribute.
  bool is_written(Node constant) const {
    const NodeData& data = Access::live(constant);
    const Edge* use = data.first_use;
    for (std::uint32_t left = data.use_count; left > 0; --left, use = use->next) {
      const Operator* op = table_.find(Access::handle(use->user));
      if (op == nullptr || op->has_input_for(static_cast<std::size_t>(use - use->user->edges), opset_of(*op)))
        return true;
    }
    return data.use_count == 0;
  }

  /// Whether a constant that is written is a Constant node, rather than an initializer.
  bool is_constant_node(Node constant) const {
    if (constant.spelling() == constant_spelling) return true;
    // In old files an initializer must be an input too, which a body cannot add.
    return ir_version_ < first_ir_with_defaults && constant.graph().parent();
  }

 private:
  int choose_opset(const Model& model) const {
    int first = oldest_opset;
    int last = preferred_opset;
    for_each_node(model.graph(), [&](Node node) {
      const Operator* op = table_.find(node);
      if (op == nullptr || !op->row->domain.empty()) return;
      if (const int needed = Lowering(*op, node).first_allowed(); needed != no_opset)
        first = std::max(first, needed);
      last = std::min(last, op->row->until);
    });
    return std::max(first, last);
  }

  const OperatorTable& table_;
  const ModelSource* source_;
  std::vector<Import> imports_;
  int opset_ = 0;
  std::int64_t ir_version_ = 0;
};

/// How a graph's output gets its name.
enum class OutputRoute : std::uint8_t {
  /// The value takes the output's name.
  direct,
  /// The value has that name already, as an input or an earlier output.
  repeated,
  /// An Identity gives it.
  copied
};

inline std::vector<OutputRoute> route_outputs(FuncGraph graph) {
  if (!graph.return_node()) fail("graph ", quote(graph.name()), " has no outputs");
  // Runtimes want a body's outputs to be distinct, so only a file's own repeats stay there.
  const bool may_repeat = !graph.parent() || graph.user_data().has<GraphSource>();
  std::unordered_map<std::uint64_t, std::string_view> named;
  std::vector<OutputRoute> routes;
  for (const Node output : graph.outputs()) {
    const std::string_view name = graph.output_names()[routes.size()];
    const auto [producer, index] = resolve(output);
    const bool is_input = producer.is<Parameter>();
    const auto [first, is_new] =
        named.emplace(std::uint64_t{producer.id()} << 32 | index, is_input ? producer.name() : name);
    if (producer.graph() != graph) {
      routes.push_back(OutputRoute::copied);
    } else if (is_new && !is_input) {
      routes.push_back(OutputRoute::direct);
    } else {
      routes.push_back(may_repeat && !name.empty() && first->second == name ? OutputRoute::repeated
                                                                            : OutputRoute::copied);
    }
  }
  return routes;
}

}  // namespace graft::onnx::detail
