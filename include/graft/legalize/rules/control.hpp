#pragma once

// Loops in terms of plainer ones.

#include <graft/legalize/detail/loops.hpp>

namespace graft::legal {
namespace detail {

/// What both rules for a Scan need.
struct ScanParts {
  Call<op::Scan> scan;
  std::vector<Node> states, sequences;

  explicit ScanParts(Call<op::Scan> call)
      : scan(call),
        states(call.inputs().after(1).to_vector()),
        sequences(states.end() - call->num_scan_inputs, states.end()) {
    states.erase(states.end() - call->num_scan_inputs, states.end());
  }

  static std::int64_t entry(const Extents& list, std::size_t index) {
    return list.empty() ? 0 : list.at(index);
  }
  Dim length() const { return sequences[0].shape()[entry(scan->scan_input_axes, 0)]; }

  /// The next states, and then what is scanned.
  std::vector<Node> step(Builder& b, std::vector<Node> arguments, Node forwards, Node backwards) const {
    for (std::size_t i = 0; i < sequences.size(); ++i)
      arguments.push_back(b.call(op::Gather{entry(scan->scan_input_axes, i)}, sequences[i],
                                 entry(scan->scan_input_directions, i) == 0 ? forwards : backwards));
    return run_body(b, scan.input(0), arguments);
  }

  /// The scanned results come stacked along their first axis.
  bool replace(Rewriter& rewriter, std::vector<Node> results) const {
    for (std::size_t i = 0; i < results.size(); ++i) {
      Node& result = results[i];
      if (i >= states.size()) {
        if (!result.shape().has_rank()) return rewriter.decline("a scanned value has no known rank");
        if (entry(scan->scan_output_directions, i - states.size()) != 0)
          result = part_of(rewriter, result, 0, -1, INT64_MIN, -1);
        Extents order = first_axes(result.shape().rank());
        const std::size_t axis =
            normalize_axis(entry(scan->scan_output_axes, i - states.size()), order.size());
        std::rotate(order.begin(), order.begin() + 1, order.begin() + static_cast<std::ptrdiff_t>(axis) + 1);
        result = moved_to_order(rewriter, result, order);
      }
      result = as_known(rewriter, result, scan.type().members()[i]);
    }
    return rewriter.replace(rewriter.call(op::MakeTuple{}, results));
  }
};

}  // namespace detail

/// A Scan of a few steps becomes copies of its body.
struct UnrollScan {
  static constexpr auto pattern = call<op::Scan>(rest<>);

  static bool rewrite(Call<op::Scan> scan, Rewriter& rewriter) {
    const detail::ScanParts parts(scan);
    const std::int64_t length = parts.length().constant().value_or(-1);
    if (length < 0 || length > 8) return rewriter.decline("it has no static length of at most 8");
    std::vector<Node> results = parts.states;
    std::vector<std::vector<Node>> scanned(scan.type().members().size() - results.size());
    for (std::int64_t i = 0; i < length; ++i) {
      results = parts.step(rewriter, results, rewriter.constant(Tensor::scalar(i)),
                           rewriter.constant(Tensor::scalar(length - 1 - i)));
      for (std::size_t j = 0; j < scanned.size(); ++j)
        scanned[j].push_back(detail::with_unit_axis(rewriter, results[parts.states.size() + j], 0));
      results.resize(parts.states.size());
    }
    for (const std::vector<Node>& steps : scanned) {
      const Type& one = scan.input(0).type().members()[results.size()];
      const auto none = detail::scanned_type(one).shape().has_rank() ? one.shape().extents() : std::nullopt;
      if (steps.empty() && !none) return rewriter.decline("an empty result has no static shape");
      results.push_back(
          steps.empty() ? Node(rewriter.constant(Tensor::filled(
                              one.element_type(), *detail::with_new_axis(one, 0, 0).shape().extents(), 0)))
                        : rewriter.call(op::Concat{0}, steps));
    }
    return parts.replace(rewriter, results);
  }
};

/// The body gathers its own slices.
struct ScanAsLoop {
  static constexpr auto pattern = call<op::Scan>(rest<>);

  static bool rewrite(Call<op::Scan> scan, Rewriter& rewriter) {
    const detail::ScanParts parts(scan);
    if (!parts.sequences[0].shape().has_rank()) return rewriter.decline("a sequence has no known rank");
    const Node length =
        detail::size_of_axis(rewriter, parts.sequences[0], parts.entry(scan->scan_input_axes, 0));
    const auto iteration = [&](Builder& b, Node count, const std::vector<Node>& states) {
      std::vector<Node> results =
          parts.step(b, states, count, b.call<op::Sub>(b.call<op::Sub>(length, 1), count));
      results.insert(results.begin(), b.constant(Tensor::scalar(true)));
      return results;
    };
    return parts.replace(rewriter, detail::loop(rewriter, length, rewriter.constant(Tensor::scalar(true)),
                                                parts.states, iteration));
  }
};

/// For one that takes whole axes a slice at a time.
struct IteratorAsLoop {
  static constexpr auto pattern = call<op::ov::TensorIterator>(any<"body">, rest<"x">);

  static bool rewrite(Call<op::ov::TensorIterator> old, Node body, Operands x, Rewriter& rewriter) {
    Node length;
    std::vector<Node> first;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const auto& [slicing, back_edge] = old->inputs[i];
      if (slicing && (!is_whole(*slicing) || !x[i].shape().has_rank()))
        return rewriter.decline("it takes only a part of an axis");
      if (slicing) length = detail::size_of_axis(rewriter, x[i], slicing->axis);
      if (back_edge) first.push_back(x[i]);
    }
    if (!length) return rewriter.decline("it slices nothing");
    const auto iteration = [&](Builder& b, Node count, const std::vector<Node>& carried) {
      std::vector<Node> arguments = x.to_vector(), results{b.constant(Tensor::scalar(true))};
      auto next = carried.begin();
      for (std::size_t i = 0; i < x.size(); ++i) {
        const auto& [slicing, back_edge] = old->inputs[i];
        if (back_edge) arguments[i] = *next++;
        if (!slicing) continue;
        const Node place = slicing->stride > 0 ? count : b.call<op::Sub>(b.call<op::Sub>(length, 1), count);
        arguments[i] = b.call(op::Gather{slicing->axis}, x[i], detail::with_unit_axis(b, place, 0));
      }
      const std::vector<Node> outputs = detail::run_body(b, body, arguments);
      for (const auto& input : old->inputs) {
        if (input.back_edge) results.push_back(outputs.at(*input.back_edge));
      }
      for (const auto& output : old->outputs) results.push_back(outputs.at(output.index));
      return results;
    };
    const std::vector<Node> all =
        detail::loop(rewriter, length, rewriter.constant(Tensor::scalar(true)), first, iteration);
    std::vector<Node> results(all.begin() + std::ssize(first), all.end());
    for (std::size_t i = 0; i < results.size(); ++i) {
      const auto& slicing = old->outputs[i].slicing;
      Node& result = results[i];
      if (!slicing) {
        result = rewriter.call<op::Gather>(result, rewriter.call<op::Sub>(length, 1));
      } else {
        if (!result.shape().has_rank() || !is_whole(*slicing))
          return rewriter.decline("it joins parts of unknown rank, or of several slices");
        Extents order = detail::first_axes(result.shape().rank());
        std::swap(order[0], order[1 + normalize_axis(slicing->axis, order.size() - 1)]);
        if (slicing->stride < 0) result = detail::part_of(rewriter, result, 0, -1, INT64_MIN, -1);
        result = detail::without_unit_axis(rewriter, detail::moved_to_order(rewriter, result, order), 0);
      }
      result = detail::as_known(rewriter, result, old.type().members()[i]);
    }
    return rewriter.replace(rewriter.call(op::MakeTuple{}, results));
  }

 private:
  static bool is_whole(const op::ov::TensorIterator::Slicing& slicing) {
    using Slicing = op::ov::TensorIterator::Slicing;
    return slicing == Slicing{slicing.axis} || slicing == Slicing{slicing.axis, -1, 0, -1};
  }
};

/// A Loop that has only a condition, as TFLite's WHILE does. It carries its count, and for each scanned value
/// the elements so far and their shape. Those start with one that is dropped, since a runtime may refuse
/// none.
struct LoopAsWhile {
  static constexpr auto pattern = call<op::Loop>(any<"body">, rest<>);

  static bool rewrite(Node old, Node body, Rewriter& rewriter) {
    const Node trips =
        old.input(1)
            ? detail::reshaped(rewriter, detail::in_type(rewriter, old.input(1), ElementType::i64), {})
            : Node();
    std::vector<Node> first = old.inputs().after(3).to_vector();
    const std::size_t carried = first.size();
    const std::span scanned = std::span(body.type().members()).subspan(1 + carried);
    for (const Type& type : scanned) {
      if (!type.shape().has_rank()) return rewriter.decline("a scanned value has no known rank");
      Extents sizes;
      for (const Dim& size : type.shape().dims()) sizes.push_back(size.constant().value_or(0));
      sizes.insert(sizes.begin(), 1);
      first.insert(first.end(), {rewriter.constant(Tensor::filled(type.element_type(), {1}, 0)),
                                 rewriter.constant(detail::ints(sizes))});
    }
    first.push_back(rewriter.scalar(ElementType::i64, 0));
    // Without a condition as an operand, the body's is ignored.
    const auto goes_on = [&](Builder& b, Node condition, Node count) -> Node {
      const Node wants = old.input(2) ? detail::reshaped(b, condition, {}) : b.constant(Tensor::scalar(true));
      return trips ? b.call<op::And>(wants, b.call<op::Less>(count, trips)) : wants;
    };
    const auto iteration = [&](Builder& b, Node /*unused*/, const std::vector<Node>& values) {
      const std::vector<Parameter> parameters = (*body.as<Body>()).parameters();
      std::vector<Node> arguments{values.back(), b.constant(Tensor::scalar(true))};
      for (std::size_t i = 0; i < 2; ++i)
        arguments[i] = detail::as_known(b, arguments[i], parameters[i].type());
      arguments.insert(arguments.end(), values.begin(),
                       values.begin() + static_cast<std::ptrdiff_t>(carried));
      const std::vector<Node> outputs = detail::run_body(b, body, arguments);
      std::vector<Node> results(outputs.begin(), outputs.begin() + 1 + static_cast<std::ptrdiff_t>(carried));
      for (std::size_t i = 0; i < scanned.size(); ++i) {
        const Node item = outputs[1 + carried + i];
        results.push_back(b.call(op::Concat{0}, values[carried + 2 * i], detail::reshaped(b, item, {-1})));
        results.push_back(detail::one_list(b, {b.constant(detail::ints({1})), detail::all_sizes(b, item)}));
      }
      results.push_back(b.call<op::Add>(values.back(), 1));
      results[0] = goes_on(b, results[0], results.back());
      return results;
    };
    const std::vector<Node> last =
        detail::loop(rewriter, {}, goes_on(rewriter, old.input(2), first.back()), first, iteration);
    std::vector<Node> results(last.begin(), last.begin() + static_cast<std::ptrdiff_t>(carried));
    for (std::size_t i = 0; i < scanned.size(); ++i) {
      std::vector<Node> sizes{last.back()};
      for (const Dim& size : scanned[i].shape().dims()) {
        sizes.push_back(size.is_constant()
                            ? Node(rewriter.constant(Tensor::scalar(*size.constant())))
                            : rewriter.call<op::Gather>(last[carried + 2 * i + 1],
                                                        Tensor::scalar(std::int64_t{std::ssize(sizes)})));
      }
      results.push_back(detail::with_sizes(rewriter,
                                           detail::part_of(rewriter, last[carried + 2 * i], 0, 1, INT64_MAX),
                                           detail::one_list(rewriter, sizes)));
    }
    return rewriter.replace(rewriter.call(op::MakeTuple{}, results));
  }
};

/// The rules that replace loops by simpler loops, or by their unrolled steps. The list may grow.
using ControlRules = GraphRewrite<UnrollScan, ScanAsLoop, IteratorAsLoop, LoopAsWhile>;

}  // namespace graft::legal
