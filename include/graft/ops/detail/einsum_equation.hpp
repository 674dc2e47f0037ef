#pragma once

#include <graft/ops/detail/checks.hpp>
#include <string>
#include <string_view>

namespace graft::detail::ops {

/// One label for each axis of each operand and of the result. A label is a letter of the equation, or for an
/// axis under an ellipsis a character below 'A'. Those are aligned at their last axis, as in broadcasting.
struct EinsumLabels {
  std::vector<std::string> inputs;
  std::string output;
};

/// Its letters, with one '.' for an ellipsis.
inline std::string einsum_term(std::string_view text) {
  std::string term;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool is_ellipsis = text.substr(i, 3) == "..." && term.find('.') == std::string::npos;
    if (!is_ellipsis && !(c >= 'a' && c <= 'z') && !(c >= 'A' && c <= 'Z'))
      fail(quote(text), " is not a term of an equation");
    term += c;
    i += is_ellipsis ? 2 : 0;
  }
  return term;
}

/// The term with labels for `count` axes in place of its ellipsis, if it has one.
inline std::string without_ellipsis(std::string term, std::size_t count) {
  if (count >= 'A') fail("an ellipsis cannot stand for ", count, " axes");
  std::string labels;
  for (; count > 0; --count) labels += static_cast<char>(count);
  const std::size_t place = term.find('.');
  return place == std::string::npos ? term : term.replace(place, 1, labels);
}

/// The ellipsis, then the letters that occur once, in order.
inline std::string implicit_einsum_output(std::string_view inputs) {
  std::string term = ".";
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    const std::size_t first = inputs.find(letter);
    if (first != std::string_view::npos && first == inputs.rfind(letter)) term += letter;
  }
  return term;
}

/// Throws unless the equation is well formed and fits operands of these ranks.
inline EinsumLabels parse_einsum(std::string equation, std::span<const std::size_t> ranks) {
  std::erase(equation, ' ');
  const std::size_t arrow = equation.find("->");
  const std::string inputs = equation.substr(0, arrow);
  EinsumLabels labels;
  std::size_t widest = 0;
  std::size_t start = 0;
  for (const std::size_t rank : ranks) {
    if (start > inputs.size()) break;
    const std::size_t end = std::min(inputs.find(',', start), inputs.size());
    const std::string term = einsum_term(std::string_view(inputs).substr(start, end - start));
    const std::size_t unnamed = rank - std::min(rank, without_ellipsis(term, 0).size());
    if (labels.inputs.emplace_back(without_ellipsis(term, unnamed)).size() != rank)
      fail("equation ", quote(equation), " does not fit an operand of rank ", rank);
    widest = std::max(widest, unnamed);
    start = end + 1;
  }
  if (labels.inputs.size() != ranks.size() || start <= inputs.size())
    fail("equation ", quote(equation), " does not fit ", ranks.size(), " operands");
  labels.output = without_ellipsis(
      arrow == std::string::npos ? implicit_einsum_output(inputs) : einsum_term(equation.substr(arrow + 2)),
      widest);
  for (const char label : labels.output) {
    if (label >= 'A' &&
        (inputs.find(label) == std::string::npos || labels.output.find(label) != labels.output.rfind(label)))
      fail("the result of ", quote(equation), " repeats a label, or has one that no operand has");
  }
  return labels;
}

/// The same for a call's operands. Nothing if the rank of one is not known.
inline std::optional<EinsumLabels> parse_einsum(const std::string& equation, Operands x) {
  std::vector<std::size_t> ranks;
  for (const Node operand : x) {
    if (!operand.shape().has_rank()) return std::nullopt;
    ranks.push_back(operand.shape().rank());
  }
  return parse_einsum(equation, ranks);
}

/// The size that the axes with this label broadcast to. Throws if they clash.
inline Dim einsum_label_size(const EinsumLabels& labels, char label, Operands x) {
  Shape size{1};
  for (std::size_t i = 0; i < x.size(); ++i) {
    const std::string& term = labels.inputs[i];
    const std::vector<Dim>& dims = x[i].shape().dims();
    for (std::size_t axis = 0; axis < term.size(); ++axis) {
      if (term[axis] != label) continue;
      size = broadcast(size, Shape{unify(dims[term.find(label)], dims[axis], "the sizes along a diagonal")});
    }
  }
  return size[0];
}

}  // namespace graft::detail::ops
