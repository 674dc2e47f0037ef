#pragma once

// Calls that run bodies, where all sizes are known before the run. A body's arena is the call's scratch. Its
// inputs are its parameters and then what it captures, which in the frame follows the call's operands.

#include <graft/ops/scan.hpp>
#include <graft/runtime/detail/schedule.hpp>

namespace graft::detail::fast {

/// Gives null if the body can have no schedule for such parameters.
using ScheduleBody = std::function<BodySchedule(Node body, std::span<const Value> parameters)>;

inline bool runs_bodies(Node call) {
  return call.is<op::If>() || call.is<op::Loop>() || call.is<op::Scan>() || call.is<op::ov::TensorIterator>();
}

inline bool are_alike(const Value& a, const Value& b) {
  return a.type.element_type() == b.type.element_type() && a.extents == b.extents;
}

/// A value of that type and size, whose contents only the run knows.
inline Value varying(const Type& type) { return Value::of(type.without_values()); }

inline bool is_one(const Value& value, ElementType type) {
  return value.type.element_type() == type && value.size() == 1;
}

inline bool holds(const std::byte* condition) { return *condition != std::byte(); }

inline MaybeRoutine prepare_branches(Request& request, const ScheduleBody& schedule_body) {
  const BodySchedule then = schedule_body(request.call.input(1), {});
  const BodySchedule otherwise = schedule_body(request.call.input(2), {});
  const auto match = [](const Placed& a, const Placed& b) { return are_alike(a.value, b.value); };
  if (!then || !otherwise || !is_one(request[0], ElementType::boolean) ||
      !std::equal(then->outputs.begin(), then->outputs.end(), otherwise->outputs.begin(),
                  otherwise->outputs.end(), match))
    return {};
  for (const Placed& output : then->outputs) request.results.push_back(varying(output.value.type));
  const auto run = [=, captures = request.operands.size()](const Frame& frame) {
    run_schedule(
        holds(frame.operand<std::byte>(0)) ? *then : *otherwise,
        {frame.scratch, frame.threads, *frame.stopwatch},
        [&](std::size_t i) { return frame.operand<std::byte>(captures + i); },
        [&](std::size_t i) { return frame.result<std::byte>(i); });
  };
  return Routine{.kernel = "branch",
                 .run = run,
                 .scratch_bytes = std::max(then->arena_size, otherwise->arena_size),
                 .bodies = {then, otherwise}};
}

/// Where each iteration's part lies in a whole tensor: `rows` runs of `size` bytes.
struct Parts {
  Index rows, size, row_stride, first, step;

  /// `start`, `stride` and `length` count places on the axis.
  Parts(const Value& whole, std::size_t axis, Index start, Index stride, Index length) {
    const std::span extents(whole.extents);
    const Index place = product_of(extents.subspan(axis + 1)) * whole.width();
    rows = whole.size() == 0 ? 0 : product_of(extents.first(axis));
    size = length * place;
    row_stride = extents[axis] * place;
    first = start * place;
    step = stride * place;
  }

  void read(const std::byte* whole, Index iteration, std::byte* part) const {
    for (Index row = 0; row < rows; ++row)
      std::copy_n(whole + row * row_stride + first + iteration * step, size, part + row * size);
  }

  void write(std::byte* whole, Index iteration, const std::byte* part) const {
    for (Index row = 0; row < rows; ++row)
      std::copy_n(part + row * size, size, whole + row * row_stride + first + iteration * step);
  }
};

/// A Loop, Scan or TensorIterator, each described as the last of these. Parameter i goes with operand i + 1.
/// The body's parameters and outputs have places in the scratch, before its arena.
class Repetition {
 public:
  static MaybeRoutine prepare(Request& request, const ScheduleBody& schedule_body) {
    const Body body = request.call.input(0).as<Body>();
    if (!body) return {};
    Repetition loop(request, *body);
    std::vector<Value> parameters;
    if (!loop.find_parameters(request, (*body).parameters(), parameters)) return {};
    loop.body_ = schedule_body(body, parameters);
    if (!loop.body_ || !loop.place_values(request, parameters) || !loop.find_results(request)) return {};
    return Routine{.kernel = "loop",
                   .run = loop,
                   .scratch_bytes = loop.room_ + loop.body_->arena_size,
                   .bodies = {loop.body_}};
  }

  void operator()(const Frame& frame) const {
    // With no iterations, the carried values are the results.
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (const auto& edge = form_.inputs[i].back_edge)
        std::copy_n(frame.operand<std::byte>(i + 1), inputs_[i].size, output(frame, *edge));
    }
    const Index count = count_ ? *count_ : *frame.operand<std::int64_t>(1);
    bool goes_on = !is_loop_ || !has_condition_ || holds(frame.operand<std::byte>(2));
    for (Index iteration = 0; goes_on && iteration < count; ++iteration) {
      iterate(frame, iteration);
      goes_on = !is_loop_ || holds(output(frame, 0));
    }
    for (std::size_t i = 0; i < joins_.size(); ++i) {
      const std::size_t index = form_.outputs[i].index;
      if (!joins_[i]) std::copy_n(output(frame, index), outputs_[index].size, frame.result<std::byte>(i));
    }
  }

 private:
  struct Slot {
    Index offset, size;
  };

  Repetition(const Request& request, FuncGraph body)
      : is_loop_(request.call.is<op::Loop>()),
        keeps_axis_(request.call.is<op::ov::TensorIterator>()),
        has_condition_(static_cast<bool>(request[2])),
        captures_(request.operands.size()),
        form_(keeps_axis_ ? *request.call.as<op::ov::TensorIterator>()
              : is_loop_  ? form_of_loop(body)
                          : as_iterator(*request.call.as<op::Scan>(), body)) {}

  static op::ov::TensorIterator form_of_loop(FuncGraph body) {
    op::ov::TensorIterator form{.inputs = {{}, {}}};
    for (std::size_t i = 2, count = body.parameters().size(); i < count; ++i)
      form.inputs.push_back({.back_edge = i - 1});
    for (std::size_t i = 1; i < body.outputs().size(); ++i)
      form.outputs.push_back(
          {i, i + 1 < form.inputs.size() ? std::nullopt : std::optional(IteratorSlicing())});
    return form;
  }

  bool find_parameters(const Request& request, const std::vector<Parameter>& declared,
                       std::vector<Value>& parameters) {
    if (declared.size() != form_.inputs.size() || captures_ > 1 + declared.size()) return false;
    if (is_loop_) {
      if ((request[1] && !is_one(request[1], ElementType::i64)) ||
          (request[2] && !is_one(request[2], ElementType::boolean)))
        return false;
      if (!request[1] || request[1].constant)
        count_ = request[1] ? std::max<Index>(request[1].constant.at<Index>(0), 0) : INT64_MAX;
      const auto ones = [&](std::size_t i) { return Extents(declared[i].shape().dims().size(), 1); };
      const Tensor truth = Tensor::scalar(true).reshaped(ones(1));
      parameters = {varying({ElementType::i64, Shape(ones(0))}), {Type::of(truth), truth.extents(), truth}};
    }
    slices_.resize(declared.size());
    for (std::size_t i = parameters.size(); i < declared.size(); ++i) {
      const auto& input = form_.inputs[i];
      const Value& operand = request[i + 1];
      if (!operand || (input.slicing && !find_slices(*input.slicing, operand, i))) return false;
      parameters.push_back(!input.slicing && !input.back_edge ? operand
                           : keeps_axis_                      ? varying(iterated_type(input, operand.type))
                                         : varying(scanned_element_type(input, operand.type)));
    }
    return is_loop_ || count_.value_or(0) > 0;
  }

  bool find_slices(const IteratorSlicing& slicing, const Value& whole, std::size_t index) {
    const std::size_t axis = normalize_axis(slicing.axis, whole.extents.size());
    const Index size = whole.extents[axis], length = slicing.part_size;
    const auto count = iteration_count(slicing, size).constant();
    if (!count || *count == 0 || *count != count_.value_or(*count) || whole.width() == 0) return false;
    const Index start =
        iterator_bound(slicing.start, size).constant().value_or(-1) + (slicing.stride > 0 ? 0 : 1 - length);
    const Index last = (Dim(*count - 1) * slicing.stride + start).constant().value_or(-1);
    if (std::min(start, last) < 0 || std::max(start, last) > size - length) return false;
    count_ = count;
    slices_[index].emplace(whole, axis, start, *count > 1 ? slicing.stride : 0, length);
    return true;
  }

  Slot new_slot(const Value& value) {
    return {std::exchange(room_, room_ + bytes_in_whole_lines(value.byte_count())), value.byte_count()};
  }

  /// False if a carried value changes its size, or if the body decides how long a stacked result is.
  bool place_values(const Request& request, const std::vector<Value>& parameters) {
    const std::vector<Placed>& given = body_->outputs;
    for (const Placed& output : given) outputs_.push_back(new_slot(output.value));
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const auto& edge = form_.inputs[i].back_edge;
      if (edge && (*edge >= given.size() || !are_alike(parameters[i], given[*edge].value))) return false;
      inputs_.push_back(has_own_place(i) ? new_slot(parameters[i]) : Slot());
    }
    if (!is_loop_) return true;
    if (given.empty() || !is_one(given[0].value, ElementType::boolean)) return false;
    const auto is_true = [](const Value& value) { return value.constant && value.constant.at<bool>(0); };
    return given.size() < parameters.size() ||
           (request[1].constant && is_true(given[0].value) && (!request[2] || is_true(request[2])));
  }

  bool find_results(Request& request) {
    for (const auto& [index, slicing] : form_.outputs) {
      if (index >= body_->outputs.size()) return false;
      const Value& part = body_->outputs[index].value;
      std::optional<Parts>& join = joins_.emplace_back();
      if (!slicing) {
        request.results.push_back(varying(part.type));
        continue;
      }
      if (part.width() == 0) return false;
      const std::size_t axis = normalize_axis(slicing->axis, part.extents.size() + (keeps_axis_ ? 0 : 1));
      const Index length = keeps_axis_ ? part.extents[axis] : 1, direction = slicing->stride < 0 ? -1 : 1;
      const Value& whole = request.results.emplace_back(
          varying(keeps_axis_ ? with_size_on_axis(part.type, slicing->axis, Dim(length) * *count_)
                              : with_new_axis(part.type, slicing->axis, *count_)));
      join.emplace(whole, axis, direction < 0 ? whole.extents[axis] - length : 0, direction * length, length);
    }
    return true;
  }

  bool has_own_place(std::size_t parameter) const {
    return slices_[parameter] || form_.inputs[parameter].back_edge || (is_loop_ && parameter == 0);
  }

  std::byte* output(const Frame& frame, std::size_t index) const {
    return frame.scratch + outputs_[index].offset;
  }

  const std::byte* input(const Frame& frame, std::size_t index) const {
    if (index >= inputs_.size()) return frame.operand<std::byte>(captures_ + index - inputs_.size());
    return has_own_place(index) ? frame.scratch + inputs_[index].offset : frame.operand<std::byte>(index + 1);
  }

  void iterate(const Frame& frame, Index iteration) const {
    if (is_loop_) *reinterpret_cast<std::int64_t*>(frame.scratch + inputs_[0].offset) = iteration;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      std::byte* place = frame.scratch + inputs_[i].offset;
      if (slices_[i]) slices_[i]->read(frame.operand<std::byte>(i + 1), iteration, place);
      if (const auto& edge = form_.inputs[i].back_edge)
        std::copy_n(iteration == 0 ? frame.operand<std::byte>(i + 1) : output(frame, *edge), inputs_[i].size,
                    place);
    }
    run_schedule(
        *body_, {frame.scratch + room_, frame.threads, *frame.stopwatch},
        [&](std::size_t i) { return input(frame, i); }, [&](std::size_t i) { return output(frame, i); });
    for (std::size_t i = 0; i < joins_.size(); ++i) {
      if (joins_[i])
        joins_[i]->write(frame.result<std::byte>(i), iteration, output(frame, form_.outputs[i].index));
    }
  }

  bool is_loop_, keeps_axis_, has_condition_;
  /// The frame's first operand that is not the call's own.
  std::size_t captures_;
  op::ov::TensorIterator form_;
  /// The most iterations, unless a Loop's operand gives that in the run.
  std::optional<Index> count_;
  BodySchedule body_;
  /// By parameter and by result.
  std::vector<std::optional<Parts>> slices_, joins_;
  std::vector<Slot> inputs_, outputs_;
  Index room_ = 0;
};

/// Sets the request's results too. Nothing if a size is known only in the run.
inline MaybeRoutine prepare_control(Request& request, const ScheduleBody& schedule_body) {
  return request.call.is<op::If>() ? prepare_branches(request, schedule_body)
                                   : Repetition::prepare(request, schedule_body);
}

}  // namespace graft::detail::fast
