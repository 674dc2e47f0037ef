#pragma once

#include <graft/chef/detail/block.hpp>
#include <map>

namespace graft::chef::detail {

/// The tensor index of each operand in one graph of a recipe.
class OperandNames {
 public:
  explicit OperandNames(const Block& graph) {
    for (const Block& operand : graph.blocks("operand")) {
      const auto index = static_cast<Bits>(indices_.size());
      if (!indices_.emplace(operand.text("name"), index).second)
        refuse(operand.place("name"), "duplicate operand ", excerpt(operand.text("name")),
               "; this graph already has one of that name");
    }
  }

  Bits index(const Scalar& name) const {
    if (const auto found = indices_.find(name.text()); found != indices_.end()) return found->second;
    std::vector<std::string_view> known;
    known.reserve(indices_.size());
    for (const auto& entry : indices_) known.emplace_back(entry.first);
    refuse_unknown(name.source, "operand", name.text(), known);
  }

  /// An empty name stands for an omitted tensor, -1.
  std::vector<Bits> indices(std::span<const Scalar> names) const {
    std::vector<Bits> all;
    for (const Scalar& name : names) all.push_back(name.text().empty() ? -1 : index(name));
    return all;
  }

 private:
  std::map<std::string, Bits> indices_;
};

}  // namespace graft::chef::detail
