#pragma once

// Each lane of a work-item is a query, among those of the heads that share keys. It takes a few keys at a
// time, and rescales its sums whenever it meets a larger score, so no score is ever stored.

#include <graft/runtime/detail/forms/attention.hpp>
#include <graft/runtime/detail/opencl/kernel_text.hpp>

namespace graft::detail::fast::on_opencl {

class AttentionKernels {
 public:
  AttentionKernels(const AttentionForm& form, const Request& request, const Target& target)
      : form_(form),
        request_(request),
        target_(target),
        queries_(request[0], form.op.q_num_heads),
        recent_{{{request[1], form.op.kv_num_heads}, {request[2], form.op.kv_num_heads}}},
        all_(form.fills_present ? std::array<Heads, 2>{{{request.results[1], {}}, {request.results[2], {}}}}
                                : recent_),
        samples_(request[0].extents[0]) {}

  MaybeRoutine routine() const {
    constexpr Index most_private = 256;
    if (std::max(all_[0].size, all_[1].size) > most_private) return {};
    std::vector<Launch> launches;
    if (form_.fills_present) launches.push_back(joining());
    launches.push_back(attending());
    Routine routine = launching("attention", std::move(launches), form_.outline(request_));
    routine.flops =
        2 * times(request_[0].size() / queries_.size, all_[0].length, all_[0].size + all_[1].size);
    if (request_[6]) {
      routine.describe_fault = [length = all_[0].length](std::int64_t count) {
        return cat("a length of ", count, " does not fit ", length, " keys");
      };
    }
    return routine;
  }

 private:
  static Extents strides_of(const Heads& heads) {
    return {heads.sample_stride, heads.head_stride, heads.row_stride};
  }

  /// The keys are side 0, and the values side 1. The last lane of a layout says whether it grows in place.
  KernelText on_cache(Index lanes) const {
    KernelText kernel(target_, lanes);
    for (const std::size_t side : {0U, 1U}) {
      const std::string name = side == 0 ? "keys" : "values";
      if (form_.fills_present) kernel.result(name, 1 + side);
      if (!form_.fills_present) kernel.operand(name, 1 + side);
      kernel.layout(name + "_layout", [side, dense = all_[side], may_grow = bool(request_[4]),
                                       samples = samples_](const Frame& frame) {
        const bool grows =
            may_grow && frame.cache_rows > 0 && frame.operand_place(4 + side) == frame.result_place(1 + side);
        const Heads heads = grows ? dense.with_room(frame.cache_rows) : dense;
        narrowed(samples * heads.sample_stride);
        return cl_int4{{narrowed(heads.sample_stride), narrowed(heads.head_stride),
                        narrowed(heads.row_stride), grows ? 1 : 0}};
      });
    }
    kernel.define("IS_RAGGED", bool(request_[GroupedAttention::before]))
        .operand("earlier", GroupedAttention::before, "int2");
    kernel.number("heads", all_[0].heads)
        .number("length", all_[0].length)
        .number("recent_length", recent_[0].length);
    kernel.number("past_rows", request_[4] ? request_[4].extents[2] : 0).declare(R"cl(
#define START_OF(layout, head, row) (sample * layout.s0 + (head) * layout.s1 + (row) * layout.s2)
#define EARLIER (IS_RAGGED ? clamp(saturated(earlier[sample]), 0, past_rows) : past_rows)
)cl");
    return kernel;
  }

  /// What the past's spare rows held is never read, and the present's are zeros.
  Launch joining() const {
    KernelText kernel = on_cache(target_.lanes());
    kernel.operand("recent_keys", 1)
        .operand("recent_values", 2)
        .operand("past_keys", 4)
        .operand("past_values", 5);
    kernel.four("recent_keys_layout", strides_of(recent_[0]))
        .four("recent_values_layout", strides_of(recent_[1]));
    return kernel.over(samples_ * all_[0].heads, std::max(all_[0].size, all_[1].size), R"cl(
#define FILL(side) \
  for (int key = side##_layout.s3 ? before : 0, size = side##_layout.s2; key < length && column < size; ++key) { \
    Floats x = 0; \
    if (key < before) { \
      x = load_some(past_##side + (row * past_rows + key) * size + column, size - column); \
    } else if (key < before + recent_length) { \
      x = load_some(recent_##side + START_OF(recent_##side##_layout, head, key - before) + column, size - column); \
    } \
    store_some(x, side + START_OF(side##_layout, head, key) + column, size - column); \
  }
  EACH_ROW EACH_COLUMN {
    const int sample = row / heads, head = row % heads, before = EARLIER;
    FILL(keys)
    FILL(values)
  })cl",
                       recent_[0].length);
  }

  Launch attending() const {
    const op::Attention& op = form_.op;
    const Value& mask = request_[3];
    const Index group = queries_.heads / all_[0].heads, lanes = target_.facts().is_cpu ? target_.lanes() : 1;
    Extents mask_layout = mask ? broadcast_layout(mask.extents, 4).strides : Extents(4);
    mask_layout[3] = mask ? mask.extents.back() : all_[0].length;
    const auto reach = [](std::int64_t window) { return std::min(window, driver::largest_size); };
    KernelText kernel = on_cache(lanes);
    kernel.define("KEY_SIZE", all_[0].size)
        .define("VALUE_SIZE", all_[1].size)
        .define("AT_ONCE", lanes > 1 ? 8 : 4);
    kernel.define("HAS_MASK", bool(mask)).define("HAS_FLAGS", mask && !mask.is_f32());
    kernel.define("SHARES_MASK", mask_layout[1] == 0 && mask_layout[2] == 0)
        .define("HAS_LENGTHS", bool(request_[6]));
    kernel.define("HAS_CAP", op.softcap > 0).define("KEEPS_NAN", op.nan_weights == op::NanWeights::kept);
    kernel.define("ZEROES_NAN", op.nan_weights == op::NanWeights::zero);
    kernel.operand("queries", 0)
        .operand("mask", 3, mask.is_f32() ? "float" : "uchar")
        .operand("lengths", 6, "int2");
    kernel.result("to").faults().four("query_layout", strides_of(queries_)).four("mask_layout", mask_layout);
    kernel.four("result_layout", strides_of({request_.result(), op.q_num_heads}));
    kernel.number("group", group).number("query_count", queries_.length);
    kernel.number("behind", reach(op.left_window_size))
        .number("ahead", op.is_causal ? 0 : reach(op.right_window_size));
    kernel.real("scale", op.scale.value_or(1 / std::sqrt(static_cast<float>(queries_.size))))
        .real("cap", op.softcap);
    return kernel.on({divide_up(group * queries_.length, lanes), all_[0].heads, samples_}, body);
  }

  static constexpr const char* body = R"cl(
#define EACH_KEY UNROLL for (int j = 0; j < AT_ONCE; ++j)
#define BIAS_AT(place) (!HAS_FLAGS ? (float)mask[place] : mask[place] != 0 ? 0 : -INFINITY)
  const int first_query = get_global_id(0) * W, head = get_global_id(1), sample = get_global_id(2);
  if (first_query >= group * query_count || head >= heads) return;
  int count = length, first_position = past_rows, last_position = INT_MAX;
  if (HAS_LENGTHS) {
    count = clamp(saturated(lengths[sample]), 0, length);
    if (count != saturated(lengths[sample])) REPORT(lengths[sample]);
    if (IS_RAGGED && (EARLIER != saturated(earlier[sample]) || EARLIER + recent_length > length))
      REPORT(widened(add_sat(saturated(earlier[sample]), recent_length)));
    first_position = IS_RAGGED ? EARLIER : count - query_count;
    if (IS_RAGGED) last_position = count - 1;
  }
  count = min(count, mask_layout.s3);

  FloatLanes query[KEY_SIZE], sums[VALUE_SIZE];
  IntLanes begins, ends;
  int mask_starts[W], begin = count, end = 0;
  EACH_LANE {
    const int which = min(first_query + lane, group * query_count - 1);
    const int own_head = head * group + which / query_count, row = which % query_count;
    const int position = min(first_position + row, last_position);
    ends.lanes[lane] = ahead < 0 || ahead >= count - position ? count : max(position + ahead + 1, 0);
    begins.lanes[lane] = behind < 0 || behind >= position ? 0 : min(position - behind, ends.lanes[lane]);
    begin = min(begin, begins.lanes[lane]);
    end = max(end, ends.lanes[lane]);
    mask_starts[lane] = START_OF(mask_layout, own_head, row);
    global const float* from = queries + START_OF(query_layout, own_head, row);
    for (int i = 0; i < KEY_SIZE; ++i) query[i].lanes[lane] = from[i];
  }
  for (int i = 0; i < VALUE_SIZE; ++i) sums[i].whole = 0;

  Floats largest = -MAXFLOAT, total = 0, best_bias = -INFINITY;
  for (int first = begin; first < end; first += AT_ONCE) {
    global const float* rows[AT_ONCE];
    Floats scores[AT_ONCE], most = largest;
    EACH_KEY rows[j] = keys + START_OF(keys_layout, head, min(first + j, end - 1));
    EACH_KEY scores[j] = 0;
    for (int i = 0; i < KEY_SIZE; ++i) EACH_KEY scores[j] += query[i].whole * rows[j][i];
    EACH_KEY {
      const int key = min(first + j, end - 1);
      FloatLanes bias;
      bias.whole = HAS_MASK && SHARES_MASK ? BIAS_AT(mask_starts[0] + key) : 0;
      if (HAS_MASK && !SHARES_MASK) UNROLL EACH_LANE bias.lanes[lane] = BIAS_AT(mask_starts[lane] + key);
      const Floats score = HAS_CAP ? cap * tanh(scores[j] * (scale / cap)) : scores[j] * scale;
      const Ints is_seen = first + j >= begins.whole && first + j < ends.whole;
      scores[j] = is_seen ? score + bias.whole : (Floats)-INFINITY;
      best_bias = is_seen ? larger(best_bias, bias.whole) : best_bias;
      most = at_least(most, scores[j]);
    }
    const Floats factor = exp(largest - most);
    largest = most;
    total *= factor;
    EACH_KEY total += scores[j] = exp(scores[j] - largest);
    EACH_KEY rows[j] = values + START_OF(values_layout, head, min(first + j, end - 1));
    for (int i = 0; i < VALUE_SIZE; ++i) {
      Floats sum = sums[i].whole * factor;
      EACH_KEY sum += scores[j] * rows[j][i];
      sums[i].whole = sum;
    }
  }

  FloatLanes totals, biases;
  totals.whole = total;
  biases.whole = best_bias;
  for (int lane = 0; lane < min(W, group * query_count - first_query); ++lane) {
    const int which = first_query + lane;
    const float sum = totals.lanes[lane], factor = 1 / sum;
    const bool is_zero = !KEEPS_NAN && (biases.lanes[lane] == -INFINITY || sum == 0 || (ZEROES_NAN && sum != sum));
    global float* result = to + START_OF(result_layout, head * group + which / query_count, which % query_count);
    for (int i = 0; i < VALUE_SIZE; ++i) result[i] = is_zero ? 0 : sums[i].lanes[lane] * factor;
  })cl";

  const AttentionForm& form_;
  const Request& request_;
  const Target& target_;
  Heads queries_;
  std::array<Heads, 2> recent_, all_;
  Index samples_;
};

template <Attends Op>
MaybeRoutine routine_for(const Op& op, const Request& request, const Target& target) {
  const std::optional<AttentionForm> form = form_of(op, request);
  return form ? AttentionKernels(*form, request, target).routine() : std::nullopt;
}

}  // namespace graft::detail::fast::on_opencl
