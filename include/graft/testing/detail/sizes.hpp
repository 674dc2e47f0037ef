#pragma once

// Choosing sizes for the dynamic dimensions of a model's inputs.

#include <charconv>
#include <graft/eval/detail/arguments.hpp>
#include <graft/ir/detail/size_ranges.hpp>
#include <graft/testing/detail/demands.hpp>
#include <graft/testing/detail/index_inputs.hpp>
#include <graft/testing/detail/random.hpp>

namespace graft::testing::detail {

/// Which dynamic dimensions share a size, beyond those with one name.
enum class Sharing : std::uint8_t { none, by_axis, all };

/// Dimensions that need not share get `first`, `first + step`, and so on.
struct Sizing {
  std::int64_t first = 1;
  std::int64_t step = 0;
  /// If not 0, the size of the first axis of inputs that have several.
  std::int64_t batch = 0;
  Sharing sharing = Sharing::all;
  /// Whether a length that has a past is 1, as in a decoder's step.
  bool is_one_step = false;
};

/// The inputs of one run: those that are fixed beforehand, and extents for the others.
class InputPlan {
 public:
  InputPlan(FuncGraph graph, std::span<const Tensor> given, std::span<const Shape> shapes,
            const Sizing& sizing)
      : parameters_(graph.parameters()), fixed_(given.begin(), given.end()), sizing_(sizing) {
    if (given.size() > parameters_.size())
      fail(given.size(), " inputs were given, but the model takes ", parameters_.size());
    fixed_.resize(parameters_.size());
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      if (!fixed_[i]) fixed_[i] = parameters_[i].default_value();
      if (fixed_[i]) learn_from(parameters_[i], fixed_[i]);
    }
    std::vector<Shape> narrowed(parameters_.size());
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      const Shape wanted = i < shapes.size() ? shapes[i] : Shape::unranked();
      const Shape known = fixed_[i] ? Shape(fixed_[i].extents()) : parameters_[i].shape();
      if (equal(known, wanted) == Truth::no)
        throw Error(cat("input ", quote(parameters_[i].name())),
                    cat("it is ", known, ", but ", wanted, " was asked for"));
      if (!fixed_[i]) narrowed[i] = narrow(parameters_[i], wanted);
    }
    for (std::size_t i = 0; i < parameters_.size(); ++i)
      extents_.push_back(fixed_[i] ? fixed_[i].extents() : choose_extents(parameters_[i], narrowed[i]));
  }

  const std::vector<Extents>& extents() const { return extents_; }
  /// Whether the sizing decided anything.
  bool is_dynamic() const { return chosen_count_ > 0; }

  std::vector<Tensor> generate(std::uint64_t seed, SeededValues values) const {
    std::vector<Tensor> inputs = fixed_;
    SeededRandom seeds(seed);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      // A stream for each input, so that giving one does not change the others.
      SeededRandom random(static_cast<std::uint64_t>(seeds.next(63)));
      if (inputs[i]) continue;
      if (values == SeededValues::by_use && is_seeded_by_use(parameters_[i])) {
        inputs[i] = seeded_by_use(parameters_[i], extents_[i], random);
        continue;
      }
      const Type& type = parameters_[i].type();
      inputs[i] = type.is_quantized() ? seeded_bytes(type.element_type(), extents_[i], random)
                                      : seeded_tensor(type.element_type(), extents_[i], random, values);
    }
    return inputs;
  }

 private:
  void learn_from(Parameter parameter, const Tensor& tensor) {
    checker_.check(parameter, tensor);
    for (std::size_t axis = 0; axis < parameter.shape().dims().size(); ++axis) {
      if (!parameter.shape().dims()[axis].is_constant())
        given_by_axis_.try_emplace(axis, tensor.extents()[axis]);
    }
  }

  /// The input's shape with the sizes that are asked for, or that its users' weights demand. Other inputs get
  /// them too where they share the name.
  Shape narrow(Parameter parameter, const Shape& wanted) {
    const Shape& declared = parameter.shape();
    if (!declared.has_rank() || declared.is_static()) return declared.has_rank() ? declared : wanted;
    std::vector<Dim> dims = declared.dims();
    const auto fix = [&](std::int64_t axis, std::int64_t size) {
      const auto index = static_cast<std::size_t>(axis < 0 ? axis + std::ssize(dims) : axis);
      if (index >= dims.size() || dims[index].is_constant()) return;
      if (const std::string_view name = declared.dims()[index].symbol_name(); !name.empty())
        chosen_.emplace(name, size);
      dims[index] = size;
    };
    for (std::int64_t axis = 0; axis < std::ssize(wanted.dims()); ++axis) {
      if (const auto size = wanted[axis].constant()) fix(axis, *size);
    }
    for (const Demand& demand : demands_on(parameter)) {
      if (!demand.broadcasts) fix(demand.axis, demand.size);
    }
    return dims;
  }

  Extents choose_extents(Parameter parameter, const Shape& shape) {
    bool can_choose = shape.has_rank() && is_computable(parameter.element_type());
    Extents extents;
    for (const Dim& dim : shape.dims()) {
      can_choose = can_choose && (dim.is_constant() || dim.is_unknown() || !dim.symbol_name().empty());
      const Place place{extents.size(), extents.empty() && shape.rank() > 1,
                        declared_range(parameter, extents.size())};
      extents.push_back(dim.is_constant() ? *dim.constant() : size_named(dim.symbol_name(), place));
    }
    if (!can_choose)
      throw Error(cat("input ", quote(parameter.name())),
                  cat("values of type ", parameter.type(), " cannot be made up"));
    return extents;
  }

  struct Place {
    std::size_t axis;
    bool is_batch;
    SizeRange range;
  };

  std::int64_t size_named(std::string_view name, Place place) {
    if (name.empty()) return new_size(place);
    if (const auto size = checker_.size_of(name)) return *size;
    if (const auto found = chosen_.find(name); found != chosen_.end()) return found->second;
    if (sizing_.is_one_step && has_past(name)) return 1;
    const std::string sum = as_sum(name);
    const std::int64_t size = sum.empty() ? new_size(place) : sum_named(sum, place);
    return chosen_[std::string(name)] = size;
  }

  /// Empty if the name is no sum. A "total_length" is one where an input has a "past_length".
  std::string as_sum(std::string_view name) const {
    if (name.find('+') != std::string_view::npos) return std::string(name);
    constexpr std::string_view total = "total_";
    if (!name.starts_with(total)) return {};
    const std::string_view recent = name.substr(total.size());
    return has_past(recent) ? cat("past_", recent, "+", recent) : std::string();
  }

  bool has_past(std::string_view length) const {
    const std::string past = cat("past_", length);
    return std::any_of(parameters_.begin(), parameters_.end(), [&](const Parameter& input) {
      const std::vector<Dim>& dims = input.shape().dims();
      return std::any_of(dims.begin(), dims.end(), [&](const Dim& dim) { return dim.symbol_name() == past; });
    });
  }

  /// Exporters name the length of a decoder's mask "past_length + 1".
  std::int64_t sum_named(std::string_view name, Place place) {
    std::int64_t sum = 0;
    while (!name.empty()) {
      const std::string_view term = name.substr(0, name.find_first_of("+ "));
      name.remove_prefix(std::min(term.size() + 1, name.size()));
      std::int16_t number = 0;
      const bool is_number =
          std::from_chars(term.data(), term.data() + term.size(), number).ptr == term.data() + term.size();
      sum += is_number ? number : size_named(term, place);
    }
    return sum;
  }

  /// Sizes below the range are shifted into it, so that they stay different.
  std::int64_t new_size(Place place) {
    const auto [least, most] = place.range;
    const std::int64_t size = preferred_size(place);
    return size < least ? least + std::clamp<std::int64_t>(size - 1, 0, most - least) : std::min(size, most);
  }

  std::int64_t preferred_size(Place place) {
    if (const auto given = given_by_axis_.find(place.axis); given != given_by_axis_.end())
      return given->second;
    const std::size_t index = chosen_count_++;
    if (place.is_batch && sizing_.batch != 0) return sizing_.batch;
    if (sizing_.sharing == Sharing::all) return sizing_.first;
    // Sizes repeat after a while, so that a model with many symbols stays small.
    constexpr std::size_t distinct_sizes = 6;
    const std::size_t steps = (sizing_.sharing == Sharing::by_axis ? place.axis : index) % distinct_sizes;
    return sizing_.first + sizing_.step * static_cast<std::int64_t>(steps);
  }

  std::vector<Parameter> parameters_;
  std::vector<Tensor> fixed_;
  Sizing sizing_;
  InputChecker checker_;
  std::map<std::size_t, std::int64_t> given_by_axis_;
  std::map<std::string, std::int64_t, std::less<>> chosen_;
  std::size_t chosen_count_ = 0;
  std::vector<Extents> extents_;
};

}  // namespace graft::testing::detail
