#pragma once

// Softmax, normalisation, reductions and rotary embeddings.

#include <graft/ops/normalization.hpp>
#include <graft/runtime/detail/forms/rows.hpp>
#include <graft/runtime/detail/opencl/picking.hpp>

namespace graft::detail::fast::on_opencl {

/// Each work-item of a team gets the sum, or the largest, of all their lanes.
inline constexpr const char* team_source = R"cl(
INLINE float of_team(Floats values, bool sums, local float* shared) {
  FloatLanes x;
  x.whole = values;
  UNROLL for (int lane = W - 1; lane > 0; --lane) {
    x.lanes[lane / 2] = sums ? x.lanes[lane / 2] + x.lanes[lane] : fmax(x.lanes[lane / 2], x.lanes[lane]);
  }
  if (TEAM == 1) return x.lanes[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  shared[get_local_id(0)] = x.lanes[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  float all = shared[0];
  for (int i = 1; i < TEAM; ++i) all = sums ? all + shared[i] : fmax(all, shared[i]);
  return all;
}
#define EACH_LINE \
  local float shared[TEAM]; \
  EACH_ROW
#define LINE(rest) load_or(from + row * end + column, end - column, rest)
)cl";

inline KernelText along_rows(const Target& target) {
  KernelText kernel(target, target.lanes());
  kernel.declare(team_source).operand("from", 0).result("to");
  return kernel;
}

template <bool Log, bool Flat>
MaybeRoutine routine_for(const op::BasicSoftmax<Log, Flat>& op, const Request& request,
                         const Target& target) {
  const std::optional<Index> length = softmax_length(request[0], op.axis, Flat);
  if (!length) return {};
  return launching(
      "softmax",
      {along_rows(target).define("IS_LOG", Log).by_teams(request[0].size() / *length, *length, R"cl(
  EACH_LINE {
    Floats most = -MAXFLOAT, sums = 0, ties = 0;
    EACH_COLUMN_OF_TEAM most = at_least(most, LINE(-INFINITY));
    const float largest = of_team(most, false, shared);
    EACH_COLUMN_OF_TEAM {
      // A logarithm needs the small terms, which the largest one would round away.
      const Floats x = LINE(-INFINITY) - largest;
      if (IS_LOG) ties += x == 0 ? (Floats)1 : (Floats)0;
      sums += IS_LOG ? (x == 0 ? (Floats)0 : exp(x)) : exp(x);
    }
    const float sum = of_team(sums, true, shared);
    const float last = IS_LOG ? log1p(sum + (of_team(ties, true, shared) - 1)) : 1 / sum;
    EACH_COLUMN_OF_TEAM {
      const Floats x = LINE(0) - largest;
      store_some(IS_LOG ? x - last : exp(x) * last, to + row * end + column, end - column);
    }
  })cl")});
}

inline MaybeRoutine normalizing(const Request& request, std::int64_t axis, float epsilon, bool subtracts_mean,
                                const Target& target) {
  const std::optional<Normalizing> form = Normalizing::of(request, axis);
  if (!form) return {};
  KernelText kernel = along_rows(target);
  kernel.define("CENTERS", subtracts_mean).define("SCALES", form->scales).define("SHIFTS", bool(request[2]));
  kernel.operand("scale", 1).operand("bias", 2).real("epsilon", epsilon);
  return launching("normalization", {kernel.by_teams(request[0].size() / form->length, form->length, R"cl(
  EACH_LINE {
    Floats sums = 0, squares = 0;
    if (CENTERS) EACH_COLUMN_OF_TEAM sums += LINE(0);
    const float mean = CENTERS ? of_team(sums, true, shared) / share.s1 : 0;
    EACH_COLUMN_OF_TEAM {
      const Floats x = LINE(mean) - mean;
      squares += x * x;
    }
    const float factor = 1 / sqrt(of_team(squares, true, shared) / share.s1 + epsilon);
    EACH_COLUMN_OF_TEAM {
      Floats x = (LINE(0) - mean) * factor;
      if (SCALES) x *= load_some(scale + column, end - column);
      if (SHIFTS) x += load_some(bias + column, end - column);
      store_some(x, to + row * end + column, end - column);
    }
  })cl")});
}

inline MaybeRoutine routine_for(const op::LayerNormalization& op, const Request& request,
                                const Target& target) {
  return normalizing(request, op.axis, op.epsilon, true, target);
}

inline MaybeRoutine routine_for(const op::RMSNormalization& op, const Request& request,
                                const Target& target) {
  return normalizing(request, op.axis, op.epsilon, false, target);
}

inline Launch reducing_integers(op::Reducer kind, const ReducedRun& run, const Value& x,
                                const Target& target) {
  KernelText kernel(target, 1);
  kernel.define("T", type_name(x)).operand("from", 0, "T").result("to", 0, "T").number("count", run.count);
  kernel.declare(cat("#define FOLD(a, b) ", kind == op::Reducer::sum
                                                ? x.width() == 8 ? "(ulong)a + b" : "(uint)a + b"
                                            : kind == op::Reducer::max ? "max(a, b)"
                                                                       : "min(a, b)"));
  return kernel.over(run.outer, run.inner, R"cl(
  EACH_ROW EACH_COLUMN {
    T total = from[row * count * share.s1 + column];
    for (int i = 1; i < count; ++i) total = FOLD(total, from[(row * count + i) * share.s1 + column]);
    to[row * share.s1 + column] = total;
  })cl",
                     run.count);
}

inline Launch reducing_floats(op::Reducer kind, const ReducedRun& run, const Target& target) {
  const bool sums = kind == op::Reducer::sum || kind == op::Reducer::mean;
  const float factor = kind == op::Reducer::mean ? 1 / static_cast<float>(run.count) : 1;
  if (sums && run.inner == 1) {
    return along_rows(target).real("factor", factor).by_teams(run.outer, run.count, R"cl(
  EACH_LINE {
    Floats sums = 0;
    EACH_COLUMN_OF_TEAM sums += LINE(0);
    const float sum = of_team(sums, true, shared);
    if (get_local_id(0) == 0) to[row] = sum * factor;
  })cl");
  }
  KernelText kernel(target, run.inner < target.lanes() ? 1 : target.lanes());
  kernel.operand("from", 0).result("to").number("count", run.count).real("factor", factor);
  kernel.declare(cat("#define FOLD(a, b) ", sums                       ? "a + b"
                                            : kind == op::Reducer::max ? "larger(a, b)"
                                                                       : "smaller(a, b)"));
  return kernel.over(run.outer, run.inner, R"cl(
  EACH_ROW EACH_COLUMN {
    global const float* first = from + row * count * share.s1 + column;
    Floats total = load_some(first, end - column);
    for (int i = 1; i < count; ++i) total = FOLD(total, load_some(first + i * share.s1, end - column));
    store_some(total * factor, to + row * share.s1 + column, end - column);
  })cl",
                     run.count);
}

template <op::Reducer Kind>
  requires(Kind == op::Reducer::mean || Kind == op::Reducer::sum || Kind == op::Reducer::max ||
           Kind == op::Reducer::min)
MaybeRoutine routine_for(const op::Reduce<Kind>& /*op*/, const Request& request, const Target& target) {
  const Value& x = request[0];
  const std::optional<ReducedRun> run =
      !request[1] && request.result().size() == 1 ? ReducedRun{1, x.size(), 1} : ReducedRun::of(request);
  if (!run) return {};
  if (x.is_f32()) return launching("reduction", {reducing_floats(Kind, *run, target)});
  if (Kind == op::Reducer::mean || !can_compute_in(x, target) || x.width() < 4) return {};
  return launching("reduction", {reducing_integers(Kind, *run, x, target)});
}

/// ArgMax or ArgMin. Each work-item takes a line.
inline MaybeRoutine finding_extreme(const auto& op, const char* beats, const Request& request,
                                    const Target& target) {
  const Value& x = request[0];
  if (!can_compute_in(x, target) || request.result().type.element_type() != ElementType::i64) return {};
  const std::size_t axis = normalize_axis(op.axis, x.extents.size());
  const Index count = x.extents[axis], inner = row_major_strides(x.extents)[axis];
  KernelText kernel(target, 1);
  kernel.define("T", type_name(x))
      .operand("from", 0, "T")
      .result("to", 0, "int2")
      .number("count", count)
      .number("inner", inner);
  kernel.declare(cat("#define BEATS ", beats, op.select_last_index ? "=" : ""));
  return launching("reduction", {kernel.over(1, x.size() / count, R"cl(
  EACH_ROW EACH_COLUMN {
    global const T* line = from + column / inner * count * inner + column % inner;
    T best = *line;
    int place = 0;
    for (int i = 1; i < count; ++i) {
      if (!(line[i * inner] BEATS best)) continue;
      best = line[i * inner];
      place = i;
    }
    to[column] = widened(place);
  })cl",
                                             count)});
}

inline MaybeRoutine routine_for(const op::ArgMax& op, const Request& request, const Target& target) {
  return finding_extreme(op, ">", request, target);
}

inline MaybeRoutine routine_for(const op::ArgMin& op, const Request& request, const Target& target) {
  return finding_extreme(op, "<", request, target);
}

inline MaybeRoutine routine_for(const op::RotaryEmbedding& op, const Request& request, const Target& target) {
  const std::optional<Rotating> form = Rotating::of(op, request);
  if (!form) return {};
  KernelText kernel(target, 1);
  kernel.define("IS_INTERLEAVED", bool(op.interleaved)).define("HAS_POSITIONS", bool(request[3]));
  kernel.operand("from", 0)
      .operand("cosines", 1)
      .operand("sines", 2)
      .operand("positions", 3, "int2")
      .result("to");
  kernel.faults()
      .number("heads", form->heads)
      .number("sequence", form->sequence)
      .number("size", form->head_size);
  kernel.number("pairs", form->pairs)
      .number("choices", form->choices)
      .number("by_token", form->row_heads == form->heads ? 1 : 0);
  const Launch launch = kernel.over(request[0].size() / form->head_size, form->head_size - form->pairs, R"cl(
  EACH_ROW {
    int place = by_token ? row / heads : row / sequence / heads * sequence + row % sequence;
    if (HAS_POSITIONS) {
      const int2 given = positions[place];
      place = saturated(given);
      if (place < -choices || place >= choices) {
        REPORT(given);
        place = 0;
      }
      if (place < 0) place += choices;
    }
    const int start = row * size, table = place * pairs;
    EACH_COLUMN {
      if (column >= pairs) {
        to[start + pairs + column] = from[start + pairs + column];
        continue;
      }
      const int first = start + (IS_INTERLEAVED ? 2 * column : column), second = first + (IS_INTERLEAVED ? 1 : pairs);
      const float a = from[first], b = from[second], cosine = cosines[table + column], sine = sines[table + column];
      to[first] = cosine * a - sine * b;
      to[second] = sine * a + cosine * b;
    }
  })cl",
                                    4);
  Routine routine = launching("rotary", {launch});
  if (request[3]) routine.describe_fault = bad_index_among({form->choices});
  return routine;
}

}  // namespace graft::detail::fast::on_opencl
