#pragma once

// Which outputs feed which inputs, and what those inputs are before the first run.

#include <algorithm>
#include <graft/eval/detail/arguments.hpp>
#include <graft/ir/model.hpp>

namespace graft::detail::fast {

/// The places of an output and of the input that it feeds.
struct Feedback {
  std::size_t output, input;
  /// Whether an output without elements leaves the value as it was.
  bool ignores_empty = false;
};

/// In the user data of an input: a sliding cache, which needs this many rows from the start.
struct FirstRows {
  std::int64_t count;
};

/// In a model's user data: its last inputs and outputs, this many of each, stand for the file's variables.
struct ExposedVariables {
  std::size_t count;
};

inline std::size_t variable_count(const Model& model) {
  const auto* variables = model.user_data().get<ExposedVariables>();
  return variables != nullptr ? variables->count : 0;
}

/// Collects links, starting with those of the variables.
class StateLinks {
 public:
  explicit StateLinks(const Model& model) : graph_(model.graph()), parameters_(graph_.parameters()) {
    for (std::size_t i = variable_count(model); i > 0; --i)
      links_.push_back({graph_.output_names().size() - i, parameters_.size() - i});
  }

  std::span<const Feedback> all() const { return links_; }

  void add(std::string_view output, std::string_view input) {
    const std::vector<std::string>& names = graph_.output_names();
    const Feedback link{
        static_cast<std::size_t>(std::find(names.begin(), names.end(), output) - names.begin()),
        place_of(input)};
    if (link.output == names.size())
      fail("there is no output ", quote(output), "; the outputs are: ", join(names));
    if (link.input == parameters_.size()) fail("there is no input ", quote(input));
    if (is_taken(link)) fail("output ", quote(output), " or input ", quote(input), " is linked twice");
    if (!fits(link))
      fail("output ", quote(output), " is ", graph_.outputs()[link.output].type(), ", and cannot feed input ",
           quote(input), ", which is ", parameters_[link.input].type());
    links_.push_back(link);
  }

  /// `present.0.key` feeds `past_key_values.0.key` or `past.0.key`. A merged decoder gives the encoder's keys
  /// and values only once.
  void add_usual() {
    constexpr std::string_view present = "present";
    const std::vector<std::string>& names = graph_.output_names();
    for (std::size_t output = 0; output < names.size(); ++output) {
      const std::size_t at = names[output].find(present);
      if (at == std::string::npos) continue;
      for (const char* past : {"past_key_values", "past"}) {
        const Feedback link{output, place_of(std::string(names[output]).replace(at, present.size(), past)),
                            names[output].find(".encoder.") != std::string::npos};
        if (link.input < parameters_.size() && !is_taken(link) && fits(link)) links_.push_back(link);
      }
    }
  }

 private:
  std::size_t place_of(std::string_view input) const {
    const auto found =
        std::find_if(parameters_.begin(), parameters_.end(), [&](Node x) { return x.name() == input; });
    return static_cast<std::size_t>(found - parameters_.begin());
  }

  bool is_taken(Feedback link) const {
    return std::any_of(links_.begin(), links_.end(), [&](Feedback other) {
      return other.output == link.output || other.input == link.input;
    });
  }

  /// The sizes may differ, since a cache grows.
  bool fits(Feedback link) const {
    const auto blurred = [](Node x) {
      return Type(x.element_type(), x.shape().has_rank() ? Shape::of_rank(x.shape().rank()) : x.shape());
    };
    return compatible(blurred(graph_.outputs()[link.output]), blurred(parameters_[link.input]));
  }

  FuncGraph graph_;
  std::vector<Parameter> parameters_;
  std::vector<Feedback> links_;
};

/// The input's default, or zeros. Its sizes come from its type, from the output's, and from axes of the same
/// name in the given inputs. One that is still open grows from 0; of several, the first is the batch.
inline Tensor first_value(Parameter input, Node output, std::span<const Tensor> given) {
  if (input.default_value()) return input.default_value();
  const std::vector<Parameter> parameters = input.graph().parameters();
  eval::InputChecker sizes;
  std::optional<std::int64_t> batch;
  for (std::size_t i = 0; i < std::min(given.size(), parameters.size()); ++i) {
    if (!given[i]) continue;
    sizes.check(parameters[i], given[i]);
    if (!batch && given[i].rank() > 0) batch = given[i].extents()[0];
  }
  const auto size_of = [&](const Dim& dim) {
    return dim.is_constant() ? dim.constant() : sizes.size_of(dim.symbol_name());
  };
  Extents extents;
  std::vector<std::size_t> open;
  for (const Dim& dim : input.shape().dims()) {
    const Dim next = output.shape()[std::ssize(extents)];
    auto size = size_of(dim) ? size_of(dim) : next.constant();
    if (const auto* rows = input.user_data<FirstRows>(); rows != nullptr && !size && extents.size() == 2)
      size = rows->count;
    if (!size && equal(dim, next) == Truth::yes)
      throw Error(
          cat("input ", quote(input.name())),
          cat("its first value must be given, since nothing tells the size of axis ", extents.size()));
    if (!size) open.push_back(extents.size());
    extents.push_back(size.value_or(0));
  }
  if (open.size() > 1) extents[open[0]] = batch.value_or(1);
  const Quantization& levels = input.type().quantization();
  return Tensor::filled(input.element_type(), extents,
                        levels ? static_cast<double>(levels.zero_points[0]) : 0);
}

}  // namespace graft::detail::fast
