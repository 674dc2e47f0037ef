#pragma once

// From a view back to calls: a Slice, a Reshape, a Transpose and a Reshape, each only if it is needed.

#include <graft/passes/detail/view.hpp>

namespace graft::passes::detail {

/// For each run, how many of the others lie further out in the source. Empty if that is not clear.
inline Extents depths_of(const Runs& runs) {
  Extents depths;
  for (const Run& run : runs) {
    depths.push_back(std::count_if(runs.begin(), runs.end(), [&](const Run& other) {
      return other.stride != run.stride &&
             (divides(run.stride, other.stride) || at_most(run.stride, other.stride) == Truth::yes);
    }));
  }
  const Extents each_once = first_axes(runs.size());
  return std::is_permutation(depths.begin(), depths.end(), each_once.begin()) ? depths : Extents();
}

inline Runs in_source_order(const Runs& runs, const Extents& depths) {
  Runs sorted(runs.size());
  for (std::size_t i = 0; i < runs.size(); ++i) sorted[static_cast<std::size_t>(depths[i])] = runs[i];
  return sorted;
}

/// The one cut of the source that holds just the view's elements.
inline std::optional<Cut> cut_under(const View& view, const Runs& sorted) {
  const Shape& whole = view.source.shape();
  Dim stride = 1;
  for (std::size_t axis = whole.dims().size(); axis-- > 0; stride = stride * whole.dims()[axis]) {
    const auto start = (view.offset / stride).constant();
    const auto count = (view.shape.element_count() * whole.dims()[axis] / whole.element_count()).constant();
    if (!start || !count || *count < 1 || at_most(*start, whole.dims()[axis] - *count) != Truth::yes)
      continue;
    const Cut cut{view.source, axis, *start, *start + *count};
    if (View part{view.source}; part.cut(cut) && part.offset == view.offset && part.runs == joined(sorted))
      return cut;
  }
  return std::nullopt;
}

/// Makes a view of part of its source a view of all of a new Slice.
inline bool cut_source(View& view, Builder& builder) {
  const Extents depths = depths_of(view.runs);
  if (depths.size() != view.runs.size()) return false;
  Runs sorted = in_source_order(view.runs, depths);
  const auto cut = cut_under(view, sorted);
  if (!cut) return false;
  Dim stride = 1;
  for (std::size_t i = sorted.size(); i-- > 0; stride = stride * sorted[i].size) sorted[i].stride = stride;
  for (std::size_t i = 0; i < sorted.size(); ++i) view.runs[i] = sorted[static_cast<std::size_t>(depths[i])];
  view = {sliced(builder, *cut), view.shape, joined(view.runs)};
  return true;
}

/// The order in which the view reads the axes of its source, were that shaped as `middle`. Empty if it would
/// have to split one. Axes of size 1 go where the view has its own.
inline Extents order_over(const View& view, const Shape& middle) {
  std::vector<Extents> within(view.runs.size());
  Extents ones;
  Dim stride = 1;
  for (std::int64_t axis = std::ssize(middle.dims()); axis-- > 0; stride = stride * middle[axis]) {
    const auto holder = std::find_if(view.runs.begin(), view.runs.end(), [&](const Run& run) {
      return divides(run.stride, stride) && divides(stride * middle[axis], run.span());
    });
    if (!middle[axis].is(1) && holder == view.runs.end()) return {};
    Extents& list = middle[axis].is(1) ? ones : within[static_cast<std::size_t>(holder - view.runs.begin())];
    list.insert(list.begin(), axis);
  }
  Extents order;
  for (const Extents& axes : within) order.insert(order.end(), axes.begin(), axes.end());
  for (std::int64_t place = 0; !ones.empty(); ++place) {
    if (!view.shape[place].is(1) && place < std::ssize(order)) continue;
    order.insert(order.begin() + place, ones.front());
    ones.erase(ones.begin());
  }
  return order;
}

/// The sizes of the runs in the source's order, with a 1 wherever `like` has one.
inline Shape source_sizes(const Runs& runs, const Shape& like) {
  const Extents depths = depths_of(runs);
  if (depths.size() != runs.size()) return Shape::unranked();
  std::vector<Dim> dims;
  for (const Run& run : in_source_order(runs, depths)) dims.push_back(run.size);
  for (std::int64_t axis = 0; axis < std::ssize(like.dims()); ++axis) {
    if (like[axis].is(1)) dims.insert(dims.begin() + axis, 1);
  }
  return dims;
}

/// The shapes to try transposing from, the cheapest first.
inline std::vector<Shape> middle_shapes(const View& view) {
  std::vector<Shape> shapes{view.source.shape()};
  const auto axes = view.axes();
  if (axes && std::all_of(axes->begin(), axes->end(), [](const Runs& axis) { return axis.size() <= 1; })) {
    Runs runs;
    for (const Runs& axis : *axes) runs.insert(runs.end(), axis.begin(), axis.end());
    shapes.push_back(source_sizes(runs, view.shape));
  }
  shapes.push_back(source_sizes(view.runs, {}));
  return shapes;
}

/// Empty if constant operands cannot say it.
inline Node calls_for(View view, Builder& builder, bool never_empty) {
  const bool is_whole = equal(view.shape.element_count(), view.source.shape().element_count()) == Truth::yes;
  if (!is_whole && !cut_source(view, builder)) return {};
  if (view.runs.size() <= 1) return reshaped_by_constant(builder, view.source, view.shape, never_empty);
  for (const Shape& middle : middle_shapes(view)) {
    Extents order = order_over(view, middle);
    const Node x = order.empty() ? Node() : reshaped_by_constant(builder, view.source, middle, never_empty);
    if (x)
      return reshaped_by_constant(builder, builder.call(op::Transpose{std::move(order)}, x), view.shape,
                                  never_empty);
  }
  return {};
}

}  // namespace graft::passes::detail
