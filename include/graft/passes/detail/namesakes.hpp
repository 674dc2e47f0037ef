#pragma once

// ONNX says that input axes of one name are of one size, but runtimes do not check it, and exporters reuse
// names carelessly. So a name is believed only where the graph bears it out, by lining the two axes up in a
// call. That is found by inferring the graph with a symbol of its own for each axis.

#include <algorithm>
#include <charconv>
#include <graft/ir/detail/edits.hpp>
#include <graft/ops/arithmetic.hpp>
#include <graft/ops/attention.hpp>
#include <graft/ops/control.hpp>
#include <graft/ops/indexing.hpp>
#include <graft/ops/logic.hpp>
#include <graft/ops/matrix.hpp>
#include <graft/ops/movement.hpp>
#include <graft/ops/normalization.hpp>
#include <graft/ops/shape.hpp>
#include <graft/passes/detail/namespace.hpp>
#include <numeric>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

namespace graft::passes::detail {

/// An input's axis whose size is not fixed.
struct OpenAxis {
  Parameter input;
  std::size_t index = 0;
  /// Empty if it is not to be believed at all.
  std::string name;
  bool is_positive = false;

  Dim symbol(std::string_view word) const {
    return is_positive ? Dim::positive_symbol(word) : Dim::symbol(word);
  }
};

/// Stands on either side of an axis's place in its symbol, so that the place can be found in an expression.
inline constexpr std::string_view place_mark = "__axis";

/// The symbol of the axis at `place` in a list of them. It is one word, as inference knows most about those.
inline Dim own_symbol(std::span<const OpenAxis> axes, std::size_t place) {
  std::string word = cat("_", axes[place].name, place_mark, place, place_mark);
  std::replace(word.begin(), word.end(), '.', '_');
  return axes[place].symbol(word);
}

inline Type with_size(const Type& type, std::size_t axis, const Dim& size) {
  std::vector<Dim> dims = type.shape().dims();
  dims[axis] = size;
  return {type.element_type(), std::move(dims)};
}

/// The classes of namesakes that are lined up when every If goes one way.
class Namesakes {
 public:
  /// `branch` is the operand of an If that is taken.
  Namesakes(std::span<const OpenAxis> axes, std::size_t branch)
      : axes_(axes), branch_(branch), leaders_(axes.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
  }

  /// Goes through the graph once, and leaves it as it was. True if it joined any classes.
  bool search(FuncGraph graph) {
    has_joined_ = false;
    for (std::size_t place = 0; place < axes_.size(); ++place) {
      const OpenAxis& axis = axes_[place];
      assume(axis.input, with_size(axis.input.type(), axis.index, own_symbol(axes_, leader(place))));
    }
    visit(graph);
    for (; !replaced_.empty(); replaced_.pop_back()) replaced_.back().first->type = replaced_.back().second;
    return has_joined_;
  }

  /// For inputs that are known to keep to their names.
  void join_all() {
    std::unordered_map<std::string_view, std::size_t> firsts;
    for (std::size_t place = 0; place < axes_.size(); ++place) {
      if (!axes_[place].name.empty())
        leaders_[place] = firsts.emplace(axes_[place].name, place).first->second;
    }
  }

  /// The first axis of its class.
  std::size_t leader(std::size_t place) {
    while (leaders_[place] != place) place = leaders_[place] = leaders_[leaders_[place]];
    return place;
  }

  bool reads(Parameter input) const { return read_.contains(input); }

 private:
  void assume(Node node, Type type) {
    NodeData& data = Access::live(node);
    if (type != data.type) replaced_.emplace_back(&data, std::exchange(data.type, std::move(type)));
  }

  void visit(FuncGraph graph) {
    for (const Node node : graph.nodes()) {
      if (node.kind() != NodeKind::call) continue;
      for (const Node operand : node.inputs()) {
        if (operand.is<Parameter>()) read_.insert(operand);
        if (!operand.is<Body>() || (node.is<op::If>() && operand != node.input(branch_))) continue;
        visit(*operand.as<Body>());
        assume(operand, infer_again(Access::live(operand)));
      }
      try {
        line_up_operands(node);
        assume(node, node.is<op::If>() ? node.input(branch_).type() : infer_again(Access::live(node)));
      } catch (const Error&) {
        assume(node, {});
      }
    }
  }

  void line_up_operands(Node call) {
    if (call.is<op::Slice>()) return note_cuts(call);
    if (call.is<op::Add>()) {
      fill_cuts(call.input(0), call.input(1));
      fill_cuts(call.input(1), call.input(0));
    }
    if (has(call.op().traits, Traits::elementwise))
      return line_up(call.inputs(), [](std::int64_t) { return true; });
    if (const auto concat = call.as<op::Concat>()) {
      const std::int64_t rank = std::ssize(call.input(0).shape().dims());
      return line_up(call.inputs(),
                     [&](std::int64_t axis) { return axis != concat->axis && axis + rank != concat->axis; });
    }
    if (call.is<op::MatMul>()) {
      line_up(call.inputs(), [](std::int64_t axis) { return axis < -2; });
      line_up_weights(call.input(0), call.input(1));
      return match(call.input(0).shape()[-1], call.input(1), -2);
    }
    if (call.is<op::Attention>()) {
      match(call.input(0).shape()[0], call.input(1), 0);
      match(call.input(0).shape()[0], call.input(2), 0);
      if (call.input(4) && call.input(5)) {
        match(call.input(0).shape()[0], call.input(4), 0);
        match(call.input(0).shape()[0], call.input(5), 0);
        match(call.input(4).shape()[-2], call.input(5), -2);
      }
      return match(call.input(1).shape()[-2], call.input(2), -2);
    }
    if (!call.is<op::Reshape>() && !call.is<op::Expand>()) return;
    if (const auto target = known_values(call.input(1))) line_up_target(call, *target);
  }

  /// Scores and their mask must both fit the values, though the length of their sum is spelled like neither.
  void line_up_weights(Node weights, Node values) {
    if (weights.is<op::Where>()) weights = weights.input(2);
    if (!weights.is<op::Softmax>() || !weights.input(0).is<op::Add>()) return;
    for (const Node addend : weights.input(0).inputs()) match(addend.shape()[-1], values, -2);
  }

  void note_cuts(Node slice) {
    for (const SliceBounds& bounds :
         known_slice_bounds(slice.inputs()).value_or(std::vector<SliceBounds>())) {
      const Dim& whole = slice.input(0).shape().dims()[bounds.axis];
      const Dim length = bounds.end.is_constant() ? Dim() : min(whole, bounds.end);
      if (!length.is_unknown() && length != whole && length != bounds.end)
        cuts_.emplace(to_string(length), to_string(bounds.end));
    }
  }

  /// A mask that is cut to the length of the scores leaves them that length. How long it was stays open.
  void fill_cuts(Node mask, Node scores) {
    const Dim length = scores.shape()[-1];
    if (!cuts_.empty() && cuts_.contains({to_string(mask.shape()[-1]), to_string(length)}))
      assume(mask, with_size(mask.type(), mask.shape().rank() - 1, length));
  }

  /// Along the axes that `is_shared` accepts, which count from the end.
  void line_up(Operands operands, const auto& is_shared) {
    std::vector<Dim> first;
    for (const Node operand : operands) {
      const std::size_t rank = operand ? operand.shape().dims().size() : 0;
      first.resize(std::max(first.size(), rank));
      for (std::size_t i = 0; i < rank; ++i) {
        const std::int64_t axis = -1 - static_cast<std::int64_t>(i);
        if (first[i].is_unknown() || first[i].is_constant()) first[i] = operand.shape()[axis];
        if (is_shared(axis)) match(first[i], operand, axis);
      }
    }
  }

  /// Any sizes would do in a target. But transformers shape their masks after their tokens, and split the
  /// heads of one input by the batch size of another.
  void line_up_target(Node call, const std::vector<Dim>& target) {
    const Node x = call.input(0);
    const std::int64_t rank = std::ssize(x.shape().dims());
    const bool is_mask = is_integral(x.element_type()) || x.element_type() == ElementType::boolean;
    if (!is_mask && call.is<op::Reshape>() && std::ssize(target) > rank) match(target[0], x, 0);
    for (std::int64_t axis = 0; is_mask && axis < rank; ++axis) {
      for (const Dim& size : target) {
        const std::vector<Dim>& own = x.shape().dims();
        const bool is_taken = std::find(target.begin(), target.end(), x.shape()[axis]) != target.end();
        if (!is_taken && std::find(own.begin(), own.end(), size) == own.end()) match(size, x, axis);
      }
    }
  }

  /// If the axis differs from `size` only by namesakes, joins those, and gives it that size.
  void match(const Dim& size, Node operand, std::int64_t axis) {
    const Dim other = operand.shape()[axis];
    if (size == other || size.is_constant() || other.is_constant()) return;
    const auto pairs = differing_namesakes(unmarked(size), unmarked(other));
    if (pairs.empty()) return;
    for (const auto& [a, b] : pairs) join(leader(a), leader(b));
    assume(operand, with_size(operand.type(), normalize_axis(axis, operand.shape().rank()), size));
  }

  static std::string unmarked(const Dim& size) {
    std::string text = to_string(size);
    std::erase(text, positive_mark);
    return text;
  }

  void join(std::size_t a, std::size_t b) {
    has_joined_ = has_joined_ || a != b;
    leaders_[std::max(a, b)] = std::min(a, b);
  }

  /// Empty if the two expressions differ in anything else.
  std::vector<std::pair<std::size_t, std::size_t>> differing_namesakes(std::string_view a,
                                                                       std::string_view b) const {
    std::vector<std::pair<std::size_t, std::size_t>> pairs;
    for (bool is_place = false; !a.empty() || !b.empty(); is_place = !is_place) {
      const std::string_view left = take_piece(a);
      const std::string_view right = take_piece(b);
      if (left == right) continue;
      const auto first = place_in(left);
      const auto second = place_in(right);
      if (!is_place || !first || !second || axes_[*first].name != axes_[*second].name) return {};
      pairs.emplace_back(*first, *second);
    }
    return pairs;
  }

  static std::string_view take_piece(std::string_view& text) {
    const std::string_view piece = text.substr(0, text.find(place_mark));
    text.remove_prefix(std::min(text.size(), piece.size() + place_mark.size()));
    return piece;
  }

  /// Only that of an axis whose name may be believed.
  std::optional<std::size_t> place_in(std::string_view digits) const {
    std::size_t place = axes_.size();
    std::from_chars(digits.data(), digits.data() + digits.size(), place);
    return place < axes_.size() && !axes_[place].name.empty() ? std::optional(place) : std::nullopt;
  }

  std::span<const OpenAxis> axes_;
  std::size_t branch_;
  std::vector<std::size_t> leaders_;
  std::unordered_set<Node> read_;
  /// The texts of the length that a Slice may give, and of the one that it asks for.
  std::set<std::pair<std::string, std::string>> cuts_;
  std::vector<std::pair<NodeData*, Type>> replaced_;
  bool has_joined_ = false;
};

}  // namespace graft::passes::detail
