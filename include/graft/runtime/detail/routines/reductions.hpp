#pragma once

// Reductions and running totals without a vector kernel.

#include <graft/ops/cumulative.hpp>
#include <graft/runtime/detail/routines/formulas.hpp>

namespace graft::detail::fast {

struct Reduction {
  Combine fold;
  Number start;
  Adjustment before = {}, after = {};
};

/// `count` is the number of elements in each result.
inline std::optional<Reduction> reduction_of(op::Reducer kind, Index count, bool reals) {
  using enum op::Reducer;
  Reduction total{combining<Plus>(reals), Number::of(0, reals)};
  if (kind == max) return Reduction{combining<Larger>(reals), Number::of(-HUGE_VAL, reals)};
  if (kind == min) return Reduction{combining<Smaller>(reals), Number::of(HUGE_VAL, reals)};
  if (kind == product) return Reduction{combining<Times>(reals), Number::of(1, reals)};
  if (kind == l2 && !reals) return {};
  if (kind == mean) total.after = {combining<Quotient>(reals), Number::of(static_cast<double>(count), reals)};
  if (kind == l1) total.before = {combining<MagnitudeOfFirst>(reals)};
  if (kind == l2 || kind == sum_square) total.before = {combining<Times>(reals)};
  if (kind == l2) total.after.real = {op_info<op::Sqrt>.scalar};
  return total;
}

/// The totals are kept in the scratch.
inline MaybeRoutine prepare_totals(const Request& request, op::Reducer kind, bool noop_with_empty_axes) {
  const Value& x = request[0];
  const Index size = x.size(), results = request.result().size();
  const std::optional<Reduction> how = reduction_of(kind, size / results, is_real(x));
  if (!how || (request[1] && !request[1].constant)) return {};
  const Extents axes = request[1].constant.to_vector<std::int64_t>();
  const Extents kept = axes.empty() && noop_with_empty_axes
                           ? x.extents
                           : *reduced_shape(Shape(x.extents), axes, true).extents();
  const Walk walk(x.extents, {broadcast_layout(kept, kept.size()).strides});
  const auto run = [=, load = loader_of(x), store = storer_of(x, is_real(x))](const Frame& frame) {
    auto* const totals = reinterpret_cast<Number*>(frame.scratch);
    std::fill_n(totals, results, how->start);
    for_each_band({0, size}, walk.columns(), chunk_size, [&](Index line, Range columns) {
      Number chunk[chunk_size];
      load(frame.operand<std::byte>(0), {line * walk.columns() + columns.begin, 1, columns.size()}, chunk);
      how->before.apply(chunk, columns.size());
      how->fold(totals + walk.offset(0, line / walk.rows(), line % walk.rows(), columns.begin),
                walk.column_stride(0), chunk, columns.size());
    });
    for (Index first = 0; first < results; first += chunk_size)
      how->after.apply(totals + first, std::min(chunk_size, results - first));
    store(totals, frame.result<std::byte>(), {0, 1, results});
  };
  return Routine{"scalar", run, results * Index{sizeof(Number)}};
}

/// The runs of elements along one axis of a tensor.
struct Lines {
  Index size, length, stride;
  bool backwards;

  Lines(const Value& x, std::int64_t axis, bool goes_backwards)
      : size(x.size()),
        length(x.extents[normalize_axis(axis, x.extents.size())]),
        stride(row_major_strides(x.extents)[normalize_axis(axis, x.extents.size())]),
        backwards(goes_backwards) {}

  Index place_of(Index step) const { return backwards ? length - 1 - step : step; }

  /// Calls `visit(line, first step, elements)` for each chunk of each line.
  template <class Visit>
  void for_each_chunk(const Visit& visit) const {
    for_each_band({0, size}, length, chunk_size, [&](Index line, Range steps) {
      const Index first = (line / stride * length + place_of(steps.begin)) * stride + line % stride;
      visit(line, steps.begin, Elements{first, backwards ? -stride : stride, steps.size()});
    });
  }
};

inline Routine prepare_extreme_index(const Value& x, const Lines& lines, bool largest, bool last) {
  const auto exceeds = [=](auto a, auto b) { return (largest ? a > b : a < b) || (last && a == b); };
  const auto beats = [=, reals = is_real(x)](Number a, Number b) {
    return reals ? exceeds(a.real, b.real) : exceeds(a.whole, b.whole);
  };
  return {"scalar", [=, load = loader_of(x)](const Frame& frame) {
            Number best{}, chunk[chunk_size];
            lines.for_each_chunk([&](Index line, Index step, Elements elements) {
              load(frame.operand<std::byte>(0), elements, chunk);
              for (Index i = 0; i < elements.count; ++i) {
                if (step + i > 0 && !beats(chunk[i], best)) continue;
                best = chunk[i];
                frame.result<std::int64_t>()[line] = lines.place_of(step + i);
              }
            });
          }};
}

inline Routine prepare_running_sum(const Value& x, const Lines& lines, bool exclusive) {
  const bool reals = is_real(x);
  return {"scalar", [=, load = loader_of(x), store = storer_of(x, reals)](const Frame& frame) {
            Number sums[1 + chunk_size];  // the first is that of the chunks before
            lines.for_each_chunk([&](Index, Index step, Elements elements) {
              sums[0] = step == 0 ? Number::of(0, reals) : sums[chunk_size];
              load(frame.operand<std::byte>(0), elements, sums + 1);
              combining<Plus>(reals)(sums + 1, 1, sums, elements.count);
              store(sums + (exclusive ? 0 : 1), frame.result<std::byte>(), elements);
            });
          }};
}

template <op::Reducer... Kinds>
MaybeRoutine prepare_totals_among(const Request& request) {
  std::optional<op::Reducer> kind;
  bool noop_with_empty_axes = false;
  const auto look = [&]<op::Reducer Kind>(Call<op::Reduce<Kind>> call) {
    if (!call) return;
    kind = Kind;
    noop_with_empty_axes = call->noop_with_empty_axes;
  };
  (look(request.call.as<op::Reduce<Kinds>>()), ...);
  return kind ? prepare_totals(request, *kind, noop_with_empty_axes) : std::nullopt;
}

inline MaybeRoutine prepare_reduction(const Request& request) {
  using enum op::Reducer;
  const Value& x = request[0];
  if (!fits_numbers(x)) return {};
  if (const auto arg = request.call.as<op::ArgMax>())
    return prepare_extreme_index(x, {x, arg->axis, false}, true, arg->select_last_index);
  if (const auto arg = request.call.as<op::ArgMin>())
    return prepare_extreme_index(x, {x, arg->axis, false}, false, arg->select_last_index);
  if (const auto running = request.call.as<op::CumSum>(); running && request[1].constant)
    return prepare_running_sum(x, {x, request[1].constant.at<std::int64_t>(0), running->reverse},
                               running->exclusive);
  return prepare_totals_among<mean, sum, max, min, product, l1, l2, sum_square>(request);
}

}  // namespace graft::detail::fast
