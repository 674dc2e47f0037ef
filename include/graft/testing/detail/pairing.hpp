#pragma once

// Which inputs and outputs of two models belong together.

#include <graft/ir/input_names.hpp>
#include <graft/testing/detail/namespace.hpp>
#include <numeric>
#include <optional>
#include <unordered_map>

namespace graft::testing::detail {

class Pairing {
 public:
  /// Throws an Error that says how the interfaces differ.
  Pairing(FuncGraph before, FuncGraph after, bool by_name)
      : before_(before.parameters()), after_(after.parameters()), outputs_(before.outputs().size()) {
    if (!by_name || !pair_inputs_by_name()) pair_inputs_in_order(by_name);
    if (outputs_.size() != after.outputs().size())
      fail("the number of outputs changed from ", outputs_.size(), " to ", after.outputs().size());
    if (!by_name || !pair_outputs_by_name(before.output_names(), after.output_names()))
      std::iota(outputs_.begin(), outputs_.end(), std::size_t{0});
  }

  /// The second model's output for one of the first's.
  std::size_t output_for(std::size_t output) const { return outputs_[output]; }

  /// The second model's inputs, from the first's.
  std::vector<Tensor> inputs_for(std::span<const Tensor> inputs) const {
    std::vector<Tensor> paired(sources_.size());
    for (std::size_t i = 0; i < paired.size(); ++i) {
      if (sources_[i]) paired[i] = inputs[*sources_[i]];
    }
    return paired;
  }

  /// Shapes for the first model's inputs, with the sizes that only the second fixes.
  std::vector<Shape> narrowed(std::vector<Shape> shapes) const {
    shapes.resize(before_.size(), Shape::unranked());
    for (std::size_t i = 0; i < sources_.size(); ++i) {
      if (!sources_[i]) continue;
      Shape& shape = shapes[*sources_[i]];
      const Shape& other = after_[i].shape();
      if (!shape.has_rank()) shape = before_[*sources_[i]].shape();
      if (!shape.has_rank()) shape = other;
      if (!shape.has_rank() || !other.has_rank(shape.rank())) continue;
      std::vector<Dim> dims = shape.dims();
      for (std::size_t axis = 0; axis < dims.size(); ++axis) {
        if (!dims[axis].is_constant() && other.dims()[axis].is_constant()) dims[axis] = other.dims()[axis];
      }
      shape = std::move(dims);
    }
    return shapes;
  }

 private:
  using Places = std::unordered_map<std::string, std::size_t>;

  /// An input with a default needs no partner, since simplifiers make constants of those.
  bool pair_inputs_by_name() {
    Places places;
    for (std::size_t i = 0; i < before_.size(); ++i) {
      for (const std::string& name : input_names(before_[i])) places.emplace(name, i);
    }
    sources_.assign(after_.size(), std::nullopt);
    for (std::size_t i = 0; i < after_.size(); ++i) {
      for (const std::string& name : input_names(after_[i])) {
        if (const auto found = places.find(name); found != places.end() && !sources_[i])
          sources_[i] = found->second;
      }
      if (!sources_[i] && !after_[i].default_value()) return false;
    }
    std::vector<int> partners(before_.size());
    for (const auto& source : sources_) {
      if (source) ++partners[*source];
    }
    for (std::size_t i = 0; i < before_.size(); ++i) {
      if (partners[i] > 1 || (partners[i] == 0 && !before_[i].default_value())) return false;
    }
    return true;
  }

  void pair_inputs_in_order(bool skips_defaults) {
    const auto places_in = [&](const std::vector<Parameter>& inputs) {
      std::vector<std::size_t> places;
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (!skips_defaults || !inputs[i].default_value()) places.push_back(i);
      }
      return places;
    };
    const std::vector<std::size_t> first = places_in(before_);
    const std::vector<std::size_t> second = places_in(after_);
    if (first.size() != second.size())
      fail("the number of inputs changed from ", first.size(), " to ", second.size());
    sources_.assign(after_.size(), std::nullopt);
    for (std::size_t i = 0; i < first.size(); ++i) sources_[second[i]] = first[i];
  }

  bool pair_outputs_by_name(const std::vector<std::string>& first, const std::vector<std::string>& second) {
    Places places;
    for (std::size_t i = 0; i < second.size(); ++i) places.emplace(second[i], i);
    for (std::size_t i = 0; i < first.size(); ++i) {
      const auto found = places.extract(first[i]);
      if (!found) return false;
      outputs_[i] = found.mapped();
    }
    return true;
  }

  std::vector<Parameter> before_;
  std::vector<Parameter> after_;
  /// For each input of the second model, the first's.
  std::vector<std::optional<std::size_t>> sources_;
  std::vector<std::size_t> outputs_;
};

}  // namespace graft::testing::detail
