#pragma once

#include <deque>
#include <graft/formats/onnx/detail/bound_function.hpp>
#include <graft/formats/onnx/detail/graph_reader.hpp>
#include <graft/formats/onnx/detail/raiser.hpp>
#include <graft/ir/detail/refresh.hpp>

namespace graft::onnx::detail {

/// Keeps alive what inlined nodes were read from, and the file before them.
struct InlinedBytes {
  std::shared_ptr<const void> file;
  std::deque<std::string> messages;
};

class FunctionInliner {
 public:
  FunctionInliner(Model& model, ModelSource source)
      : model_(model), source_(std::move(source)), file_(std::make_shared<FileRecord>(*source_.file)) {
    bytes_->file = std::exchange(file_->owner, bytes_);
    source_.file = file_;
    for (const std::string& function : source_.functions) {
      const std::string_view kept = keep(function);
      const std::string name =
          identity(bytes_field(kept, FunctionField::domain), bytes_field(kept, FunctionField::name),
                   bytes_field(kept, FunctionField::overload));
      functions_.insert(keep(name), kept);
    }
    publish();
  }

  std::size_t run() {
    visit(model_.graph().nodes(), 0);
    if (!is_any_call_left_ && source_.training_info.empty()) source_.functions.clear();
    source_.as_read = {};
    publish();
    return count_;
  }

 private:
  /// A few lines can define functions that would fill any memory.
  static constexpr std::size_t most_bytes = std::size_t{1} << 30;
  /// About what a node takes beyond its encoding and its names.
  static constexpr std::size_t bytes_for_a_node = 1024;
  static constexpr int deepest_call = 64;

  static std::string identity(std::string_view domain, std::string_view name, std::string_view overload) {
    return cat(quote(is_standard(domain) ? "" : domain), quote(name), overload);
  }

  std::string_view keep(std::string message) { return bytes_->messages.emplace_back(std::move(message)); }

  void spend(std::size_t bytes) {
    bytes_spent_ += bytes;
    if (bytes_spent_ > most_bytes) fail("its functions are too large to inline");
  }

  void publish() {
    const int opset = imported_version(source_.imports, "");
    model_.set_format(target_for(source_, opset != 0 ? opset : model_.format().version()));
    model_.user_data().set(source_);
  }

  void visit(const std::vector<Node>& nodes, int depth) {
    for (const Node node : nodes) {
      if (node.is_alive() && node.is<Body>()) visit((*node.as<Body>()).nodes(), depth);
      if (node.is_alive() && Access::live(node).outdated) graft::detail::ir::refresh_type(Access::live(node));
      const auto call = node.is_alive() ? node.as<op::Opaque>() : Call<op::Opaque>();
      if (!call || is_initializer_node(call)) continue;
      const std::string_view* function = functions_.find(
          identity(call->domain, call->op_type, bytes_field(call->encoded, NodeField::overload)));
      if (function == nullptr) continue;
      if (depth == deepest_call)
        fail("function ", quote(call->op_type), " calls itself, or is nested too deep");
      const Store& store = *Access::live(call.graph()).store;
      const std::size_t first_id = store.next_id;
      const std::vector<Node> made = expand(call, *function);
      spend((store.next_id - first_id + 1) * bytes_for_a_node);
      visit(made, depth + 1);
    }
  }

  /// The nodes that took the call's place. None if it has to stay.
  std::vector<Node> expand(Call<op::Opaque> call, std::string_view function) {
    const std::vector<Import> imports = source_.imports;
    const FuncGraph graph = call.graph();
    const std::size_t old_count = Access::live(graph).nodes.size();
    std::vector<Node> made;
    try {
      adopt_imports(function);
      const std::vector<Node> results = read_body(call, function);
      made = nodes_after(graph, old_count);
      replace(call, results, made);
      ++count_;
      return made;
    } catch (const Error&) {
      // The call may lie in a branch that does not fit its operands, and is never taken.
      if (made.empty()) made = nodes_after(graph, old_count);
      for (const Node node : made) drop(node);
      source_.imports = imports;
      is_any_call_left_ = true;
      return {};
    }
  }

  /// Throws unless the function's operators mean the same under the model's imports.
  void adopt_imports(std::string_view function) {
    for (const std::string_view message : repeated_field(function, FunctionField::opset_import)) {
      const Import import = decode_import(message);
      const int version = imported_version(source_.imports, import.domain);
      if (version == 0) source_.imports.push_back(import);
      if (version == 0 || version == import.version) continue;
      if (!is_standard(import.domain) || !is_known_opset(import.version) || !is_known_opset(version) ||
          version < import.version)
        fail("the imports differ");
      check_unchanged(function, FunctionField::node, import.version, version);
    }
  }

  std::vector<Node> read_body(Call<op::Opaque> call, std::string_view function) {
    const std::vector<std::string_view> inputs = repeated_field(function, FunctionField::input);
    std::vector<char> given;
    for (const Node operand : call.inputs()) given.push_back(operand ? 1 : 0);
    message_.parse(call->encoded);
    if (message_.is_sharded) fail("its device configurations would be lost");
    if (!message_.graphs.empty() || given.size() > inputs.size()) fail("the call does not fit");
    const Message bound = BoundFunction(function, message_, given).graph();
    spend(2 * bound.size());  // once as bytes, and once decoded
    const std::string_view graph = keep(bound.flattened());

    Reading reading{source_, *file_, ExternalData(std::filesystem::path())};
    Builder builder(call.graph());
    return GraphReader(reading, builder, nullptr, graph)
        .read_function(inputs, call.inputs(), repeated_field(function, FunctionField::output));
  }

  static std::vector<Node> nodes_after(FuncGraph graph, std::size_t count) {
    std::vector<Node> nodes;
    const std::vector<NodeData*>& all = Access::live(graph).nodes;
    for (std::size_t i = count; i < all.size(); ++i) {
      if (all[i] != nullptr) nodes.push_back(Access::handle(all[i]));
    }
    return nodes;
  }

  static void drop(Node node) {
    if (node.is_alive()) drop_if_dead(Access::live(node));
  }

  /// The new nodes are named after the call, and its results keep their names.
  void replace(Node call, const std::vector<Node>& results, const std::vector<Node>& made) {
    std::vector<Node> values;
    for (const Use& use : call.type().is_tuple() ? call.users() : std::vector<Use>())
      values.push_back(use.user);
    if (!call.type().is_tuple()) values.push_back(call);
    const std::string prefix =
        cat(call.label().empty() && !values.empty() ? values[0].name() : call.label(), "/");
    spend(2 * prefix.size() * made.size());
    for (const Node node : made) {
      if (!node.name().empty()) node.set_name(cat(prefix, node.name()));
      if (!node.label().empty()) node.set_label(cat(prefix, node.label()));
    }
    Transaction edits = FuncGraphManager::manage(call.graph()).transact();
    for (const Node value : values) {
      const auto item = value.as<op::TupleGetItem>();
      const auto index = item ? static_cast<std::size_t>(item->index) : 0;
      if (index >= results.size() || (!item && value != call)) fail("the call does not fit");
      if (std::count(made.begin(), made.end(), results[index]) != 0) results[index].set_name(value.name());
      if (value.has_user_data<Pinned>()) pin(results[index]);
      edits.replace(value, results[index]);
    }
    graft::detail::ir::commit_but_for_wide_calls(edits);
    for (const Node value : values) drop(value);
    drop(call);
  }

  Model& model_;
  ModelSource source_;
  std::shared_ptr<FileRecord> file_;
  std::shared_ptr<InlinedBytes> bytes_ = std::make_shared<InlinedBytes>();
  NameTable<std::string_view> functions_;
  NodeMessage message_;
  std::size_t count_ = 0;
  std::size_t bytes_spent_ = 0;
  bool is_any_call_left_ = false;
};

}  // namespace graft::onnx::detail
