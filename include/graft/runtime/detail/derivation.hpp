#pragma once

// How each value of a schedule came about, so that new sizes need redo only what they reach.

#include <graft/eval/detail/cast.hpp>
#include <graft/runtime/detail/schedule.hpp>
#include <graft/runtime/detail/single_call.hpp>

namespace graft::detail::fast {

enum class Origin : std::uint8_t {
  /// An input, a constant, or an operand that is omitted.
  given,
  /// One member of its source.
  member,
  /// Its members are the outputs of the branch that was taken.
  branch,
  /// It follows from constants and sizes.
  folded,
  /// Its first operand, under another shape.
  view,
  step,
  /// It chose a branch, or planned bodies.
  control,
  /// Its size is known only in the run, or it comes after such a value.
  deferred
};

/// An index into a Derivation's values. The first is an omitted operand, and the inputs follow.
using ValueId = std::uint32_t;

struct Derived {
  Node node;
  Origin origin = Origin::given;
  /// One, or one for each member of a tuple.
  std::vector<Placed> members = {};
  std::vector<ValueId> sources = {}, users = {};
  /// Nothing if it has no step, or nothing needs that.
  std::optional<std::size_t> step = {};
  /// An earlier step whose routine serves this one too, whenever their operands are alike.
  ValueId twin = 0;
};

struct Derivation {
  Schedule schedule;
  std::vector<Derived> values;
  /// What the schedule gives: the graph's outputs if it `is_whole`, or else what the deferred calls need.
  std::vector<ValueId> outputs;
  bool is_whole = true;
  /// It is not that of a body.
  bool is_main = false;

  Request request_for(const Derived& call, const Machine& machine) const {
    Request request{call.node, machine, {}};
    request.operands.reserve(call.node.inputs().size());
    for (const ValueId source : std::span(call.sources).first(call.node.inputs().size()))
      request.operands.push_back(values[source].members.front().value);
    return request;
  }
};

/// What becomes of a call without bodies, whose results it sets in the request.
struct Outcome {
  Origin origin;
  Routine routine = {};

  static Outcome of(Request& request, bool is_in_main_schedule) {
    if (fold(request)) return {Origin::folded};
    const Type type = result_type_of(request);
    if (!set_results(request, type)) return {Origin::deferred};
    if (const auto sizes = Shape(type.values()).extents();
        sizes && !sizes->empty() && is_integral(type.element_type())) {
      const Tensor known = cast(Tensor::of(request.result().extents, *sizes), type.element_type());
      request.results = {value_of(known, request.call)};
      return {Origin::folded};
    }
    MaybeRoutine routine = fast_routine(request, is_in_main_schedule);
    if (!routine) return {Origin::step, plain_routine(request)};
    if (!routine->run) return {Origin::view};
    request.results.resize(std::min(request.results.size(), routine->most_results));
    return {Origin::step, std::move(*routine)};
  }

 private:
  /// Computes a call whose operands are all known.
  static bool fold(Request& request) {
    const Node call = request.call;
    const auto is_known = [](const Value& operand) { return !operand || operand.constant; };
    if (!std::all_of(request.operands.begin(), request.operands.end(), is_known) || call.is<Draw>() ||
        (has(call.op().traits, Traits::unrepeatable) && as_lowered(call) == nullptr))
      return false;
    std::vector<Tensor> operands;
    operands.reserve(request.operands.size());
    for (const Value& operand : request.operands) operands.push_back(operand.constant);
    MaybeRoutine used;
    for (const Tensor& result : run_call(call, operands, request.machine, used)) {
      const Type& type =
          call.type().is_tuple() ? call.type().members().at(request.results.size()) : call.type();
      request.results.push_back(
          result ? Value{Type::of(result).quantized(type.quantization()), result.extents(), result}
                 : Value());
    }
    return true;
  }
};

}  // namespace graft::detail::fast
