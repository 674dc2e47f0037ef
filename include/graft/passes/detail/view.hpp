#pragma once

// Any chain of reshapes, transposes and cuts reads its source's elements with a few strides. Knowing those,
// one can tell what the chain does however it was spelled, and spell it in at most four calls.

#include <graft/ops/indexing.hpp>
#include <graft/passes/detail/cuts.hpp>
#include <graft/passes/detail/queries.hpp>
#include <graft/passes/detail/reshaping.hpp>
#include <graft/passes/detail/transposing.hpp>

namespace graft::passes::detail {

/// `size` steps through the source, `stride` elements apart.
struct Run {
  Dim size;
  Dim stride;

  Dim span() const { return size * stride; }
  friend bool operator==(const Run&, const Run&) = default;
};

/// Outermost first.
using Runs = std::vector<Run>;

/// The same steps, in as few runs as can be.
inline Runs joined(const Runs& runs) {
  Runs result;
  for (const Run& run : runs) {
    if (run.size.is(1)) continue;
    if (result.empty() || equal(result.back().stride, run.span()) != Truth::yes) {
      result.push_back(run);
    } else {
      result.back() = {result.back().size * run.size, run.stride};
    }
  }
  return result;
}

/// Each of the methods that follow a call is false if no strides describe its result.
struct View {
  Node source;
  Shape shape = source.shape();
  Runs runs = joined({{shape.element_count(), 1}});
  Dim offset = 0;

  /// The runs that each axis of `shape` consists of.
  std::optional<std::vector<Runs>> axes() const {
    std::vector<Runs> result(shape.dims().size());
    Runs left = runs;
    for (std::size_t axis = result.size(); axis-- > 0;) {
      for (Dim wanted = shape.dims()[axis]; !wanted.is(1); wanted = wanted / result[axis].front().size) {
        if (left.empty() || wanted.is(0)) return std::nullopt;
        Run inner = left.back();
        left.pop_back();
        if (!divides(inner.size, wanted)) {
          if (!divides(wanted, inner.size)) return std::nullopt;
          left.push_back({inner.size / wanted, inner.stride * wanted});
          inner.size = wanted;
        }
        result[axis].insert(result[axis].begin(), inner);
      }
    }
    return left.empty() && shape.has_rank() ? std::optional(result) : std::nullopt;
  }

  bool transpose(const Extents& order) {
    const auto old = axes();
    if (!old || old->size() != order.size()) return false;
    std::vector<Runs> moved;
    std::vector<Dim> dims;
    for (const std::int64_t axis : order) {
      moved.push_back((*old)[static_cast<std::size_t>(axis)]);
      dims.push_back(shape[axis]);
    }
    assign(moved, std::move(dims));
    return true;
  }

  bool cut(const Cut& part) {
    auto parts = axes();
    if (!parts || (*parts)[part.axis].size() != 1) return false;
    Run& run = (*parts)[part.axis][0];
    offset = offset + run.stride * part.start;
    std::vector<Dim> dims = shape.dims();
    run.size = dims[part.axis] = part.end - part.start;
    assign(*parts, std::move(dims));
    return true;
  }

  /// Goes on through a call that `is_layout_call`.
  bool follow(Node call) {
    if (const auto moving = call.as<op::Transpose>()) return transpose(axis_order(moving));
    if (const auto part = cut_of(call); part && !cut(*part)) return false;
    shape = call.shape();
    return true;
  }

 private:
  void assign(const std::vector<Runs>& parts, Shape new_shape) {
    runs.clear();
    for (const Runs& part : parts) runs.insert(runs.end(), part.begin(), part.end());
    runs = joined(runs);
    shape = std::move(new_shape);
  }
};

inline bool is_layout_call(Node node) {
  return only_reshapes(node) || is_call_of<op::Transpose, op::Flatten>(node) ||
         (!node.is<op::TupleGetItem>() && cut_of(node));
}

/// The layout calls that end in `last`, the first first. Their number is bounded, and so is the work.
inline std::vector<Node> layout_chain(Node last) {
  constexpr std::size_t longest = 8;
  std::vector<Node> chain;
  for (Node node = last; chain.size() < longest && is_layout_call(node); node = node.input(0))
    chain.insert(chain.begin(), node);
  return chain;
}

/// `value` as a view of the source of its chain, or of itself where strides cannot describe that.
inline View view_of(Node value, std::span<const Node> chain) {
  View view{chain.empty() ? value : chain.front().input(0)};
  for (const Node call : chain) {
    if (!view.follow(call)) return {value};
  }
  return view;
}

}  // namespace graft::passes::detail
