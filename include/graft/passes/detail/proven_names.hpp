#pragma once

// Runs passes on an ONNX model with only those input axes alike whose common name the graph bears out, and
// with those at least 1 that the graph needs to be.

#include <algorithm>
#include <graft/ir/model.hpp>
#include <graft/passes/detail/namesakes.hpp>
#include <graft/passes/detail/never_saved.hpp>
#include <graft/passes/detail/nonzero_sizes.hpp>
#include <graft/rewrite/pipeline.hpp>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace graft::passes::detail {

/// Unlike "a + b" or "<any>", which describe a size and do not name it.
inline bool is_plain_name(std::string_view name) {
  return std::all_of(name.begin(), name.end(), [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '.';
  });
}

inline std::vector<OpenAxis> open_axes(FuncGraph graph) {
  std::unordered_map<std::string, std::size_t> bearers;
  for (const Parameter input : graph.parameters()) {
    for (const Dim& size : input.shape().dims()) ++bearers[std::string(size.symbol_name())];
  }
  std::vector<OpenAxis> axes;
  for (const Parameter input : graph.parameters()) {
    for (std::size_t index = 0; !input.type().is_quantized() && index < input.shape().dims().size();
         ++index) {
      const Dim& size = input.shape().dims()[index];
      const std::string name(size.symbol_name());
      if (size.is_unknown() || !name.empty())
        axes.push_back({input, index, bearers[name] == 1 || is_plain_name(name) ? name : ""});
    }
  }
  return axes;
}

/// Infers every call again. One that does not fit keeps its type.
inline void infer_all(FuncGraph graph) {
  for_each_node(graph, [](Node node) {
    NodeData& data = Access::live(node);
    try {
      data.type = infer_again(data);
    } catch (const Error&) {
      return;  // a branch that is never taken need not fit
    }
  });
}

/// Gives the open axes of a graph's inputs symbols that are true, until `restore`.
class ProvenNames {
 public:
  explicit ProvenNames(FuncGraph graph) : graph_(graph), axes_(open_axes(graph)) {
    declared_.reserve(axes_.size());
    for (const OpenAxis& axis : axes_) declared_.push_back(axis.input.shape().dims()[axis.index]);
    bool has_branches = false;
    if (!axes_.empty())
      for_each_node(graph, [&](Node node) { has_branches = has_branches || node.is<op::If>(); });
    ways_.emplace_back(axes_, 1);
    if (has_branches) ways_.emplace_back(axes_, 2);
    if (is_never_saved(graph)) {
      for (Namesakes& way : ways_) way.join_all();
    }
    sizes_ = declared_;
  }

  ProvenNames(const ProvenNames&) = delete;
  ProvenNames& operator=(const ProvenNames&) = delete;

  /// Searches the graph as it now is. True if that changed the type of an input.
  bool prove() {
    bool has_changed = prove_names();
    for (int i = 0; i < most_searches && find_positive_axes(); ++i)
      has_changed = prove_names() || has_changed;
    return has_changed;
  }

  void restore() { set_sizes(declared_); }

 private:
  /// What one search finds can let inference get further in the next.
  static constexpr int most_searches = 4;

  bool prove_names() {
    for (Namesakes& way : ways_) {
      for (int i = 0; i < most_searches && has_open_question(way) && way.search(graph_);) ++i;
    }
    return set_sizes(proven_sizes());
  }

  /// True if it found any more.
  bool find_positive_axes() {
    if (axes_.empty() || !has_doubtful_target(graph_)) return false;
    const std::unordered_set<std::string> names = nonzero_symbols(graph_);
    bool has_found = false;
    for (std::size_t place = 0; place < axes_.size(); ++place) {
      if (names.contains(std::string(sizes_[place].symbol_name())) &&
          !std::exchange(axes_[place].is_positive, true))
        has_found = true;
    }
    return has_found;
  }

  bool has_open_question(Namesakes& way) const {
    std::unordered_map<std::string_view, std::size_t> first;
    for (std::size_t place = 0; place < axes_.size(); ++place) {
      const std::string& name = axes_[place].name;
      if (!name.empty() && first.emplace(name, place).first->second != way.leader(place)) return true;
    }
    return false;
  }

  /// Two axes are alike if they are lined up whichever way the Ifs go, unless that way reads only one of
  /// them. The first class of each name keeps it.
  std::vector<Dim> proven_sizes() {
    constexpr std::size_t any = SIZE_MAX;
    std::map<std::pair<std::size_t, std::size_t>, Dim> classes;
    std::unordered_map<std::string_view, std::size_t> keepers;
    std::vector<Dim> sizes(axes_.size());
    for (const bool is_read_both_ways : {true, false}) {
      for (std::size_t place = 0; place < axes_.size(); ++place) {
        const OpenAxis& axis = axes_[place];
        const bool is_read_first = ways_.front().reads(axis.input);
        if ((is_read_first == ways_.back().reads(axis.input)) != is_read_both_ways) continue;
        const std::size_t first = is_read_both_ways || is_read_first ? ways_.front().leader(place) : any;
        const std::size_t second = is_read_both_ways || !is_read_first ? ways_.back().leader(place) : any;
        Dim& size = classes[{first, second}];
        if (size.is_unknown()) {
          const bool keeps_name = !axis.name.empty() && keepers.emplace(axis.name, place).second;
          size = keeps_name ? axis.symbol(axis.name) : own_symbol(axes_, place);
        }
        sizes[place] = size;
        if (!is_read_both_ways) continue;
        classes.emplace(std::pair(first, any), size);
        classes.emplace(std::pair(any, second), size);
      }
    }
    return sizes;
  }

  bool set_sizes(const std::vector<Dim>& sizes) {
    if (sizes == sizes_) return false;
    sizes_ = sizes;
    for (std::size_t place = 0; place < axes_.size(); ++place) {
      const OpenAxis& axis = axes_[place];
      Access::live(axis.input).type = with_size(axis.input.type(), axis.index, sizes[place]);
    }
    infer_all(graph_);
    return true;
  }

  FuncGraph graph_;
  std::vector<OpenAxis> axes_;
  std::vector<Dim> declared_;
  std::vector<Dim> sizes_;
  std::vector<Namesakes> ways_;
};

/// A Pipeline that does not rest on the names of an ONNX model's input axes alone.
template <class... Steps>
struct WaryPipeline : Pipeline<Steps...> {
  using Pipeline<Steps...>::Pipeline;

  Report run(Model& model, const PassConfig& config = {}) {
    if (model.format().format() != "onnx") return Pipeline<Steps...>::run(model, config);
    ProvenNames names(model.graph());
    Report report;
    try {
      names.prove();
      report = Pipeline<Steps...>::run(model, config);
      // Folding may have shown that more of them are lined up.
      if (report.changed() && names.prove()) report += Pipeline<Steps...>::run(model, config);
    } catch (...) {
      names.restore();
      throw;
    }
    names.restore();
    return report;
  }
};

}  // namespace graft::passes::detail
