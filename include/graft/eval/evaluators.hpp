#pragma once

#include <algorithm>
#include <array>
#include <graft/core/type_list.hpp>
#include <graft/eval/detail/unsupported.hpp>
#include <graft/eval/inputs.hpp>
#include <graft/eval/scalar.hpp>

namespace graft {
namespace op {
struct If;
struct Loop;
struct Scan;
namespace ov {
struct TensorIterator;
}
}  // namespace op

namespace detail::eval {

struct EvaluatorEntry;
class JoinedEvaluators;

/// For the evaluator that needs more than tensors, and takes this as a third argument.
struct Caller {
  Node call;
  std::span<const EvaluatorEntry> entries;

  /// Evaluates another node type of the same set. `op` points to a value of it.
  std::vector<Tensor> run(const OpInfo& info, const void* op, Inputs x) const;
};

struct EvaluatorEntry {
  TypeId id{};
  /// Null for a node type without an evaluator.
  std::vector<Tensor> (*run)(const void* op, Inputs x, const Caller& caller) = nullptr;

  friend constexpr bool operator<(const EvaluatorEntry& a, const EvaluatorEntry& b) { return a.id < b.id; }
};

/// Null if the sorted entries have no evaluator for the type.
inline const EvaluatorEntry* find_evaluator(std::span<const EvaluatorEntry> entries, TypeId id) {
  const auto found = std::lower_bound(entries.begin(), entries.end(), EvaluatorEntry{id});
  return found != entries.end() && found->id == id && found->run != nullptr ? &*found : nullptr;
}

inline std::vector<Tensor> Caller::run(const OpInfo& info, const void* op, Inputs x) const {
  const EvaluatorEntry* entry = find_evaluator(entries, info.id);
  if (entry == nullptr) fail("there is no evaluator for operator ", quote(info.name));
  return entry->run(op, x, *this);
}

inline std::vector<Tensor> as_results(std::vector<Tensor> results) { return results; }

[[gnu::noinline]] inline std::vector<Tensor> as_results(Tensor result) {
  std::vector<Tensor> results(1);
  results[0] = std::move(result);
  return results;
}

/// The node types that need no evaluator, or can have none.
using Structural = Members<op::MakeTuple, op::TupleGetItem, op::Return, op::Opaque, op::If, op::Loop,
                           op::Scan, op::ov::TensorIterator>;

template <class Op>
constexpr EvaluatorEntry evaluator_entry() {
  if constexpr (requires(const Op& op, Inputs x) { evaluate(op, x); }) {
    return {type_id<Op>,
            [](const void* op, Inputs x, const Caller&) { return as_results(evaluate(op_at<Op>(op), x)); }};
  } else if constexpr (requires(const Op& op, Inputs x, const Caller& caller) { evaluate(op, x, caller); }) {
    return {type_id<Op>, [](const void* op, Inputs x, const Caller& caller) {
              return as_results(evaluate(op_at<Op>(op), x, caller));
            }};
  } else if constexpr (HasScalar<Op>) {
    return {type_id<Op>,
            [](const void* op, Inputs x, const Caller&) { return as_results(map_scalar(op_at<Op>(op), x)); }};
  } else {
    static_assert(Structural::has<Op> || has(traits_of<Op>, Traits::unrepeatable) ||
                      !qualified_name<Op>.starts_with("graft::op::"),
                  "graft: include <graft/eval.hpp> for the evaluators of the built-in node types");
    return {type_id<Op>, nullptr};
  }
}

template <class... Ops>
struct EvaluatorTable {
  static constexpr auto entries = [] {
    std::array<EvaluatorEntry, sizeof...(Ops)> sorted{evaluator_entry<Ops>()...};
    std::sort(sorted.begin(), sorted.end());
    return sorted;
  }();

  static_assert(std::adjacent_find(entries.begin(), entries.end(),
                                   [](const auto& a, const auto& b) { return a.id == b.id; }) ==
                    entries.end(),
                "graft: two node types in this set have one hash, or one is listed twice");
};

/// `compute()`, with any failure placed at the call.
std::vector<Tensor> as_call(Node call, const auto& compute) {
  try {
    return compute();
  } catch (const Error& error) {
    throw error.within(to_string(call));
  } catch (const std::bad_alloc&) {
    throw Error(to_string(call), "there is not enough memory for its result");
  } catch (const std::length_error&) {
    throw Error(to_string(call), "there is not enough memory for its result");
  }
}

}  // namespace detail::eval

/// The evaluators of a set of node types, found by a node's type.
class Evaluators {
 public:
  /// The evaluators of a TypeList of node types. Types of your own that have no `evaluate` are left out.
  template <class Ops>
  static const Evaluators& of();

  /// Whether the call's node type has an evaluator. False for tuples, If, Loop, Scan and TensorIterator,
  /// which only an Interpreter runs.
  bool has(Node call) const { return find(call) != nullptr; }

  /// Whether it has an evaluator, and that takes the call's element types and mode.
  bool accepts(Node call) const {
    if (!has(call) || detail::eval::drops_at_random(call)) return false;
    if (detail::eval::storage_only_type(call) == ElementType::unknown) return true;
    // Only the evaluator knows what it does with such a type, so it is tried on one element.
    try {
      run(call, detail::eval::miniature_operands(call));
    } catch (const Error& error) {
      return !detail::eval::refuses_element_type(error);
    }
    return true;
  }

  /// The call's result on these operands, or its results if it gives a tuple. Throws an Error that names the
  /// call if there is no evaluator or the operands do not fit.
  std::vector<Tensor> run(Node call, std::span<const Tensor> operands) const {
    const detail::eval::EvaluatorEntry* entry = find(call);
    if (entry == nullptr) throw detail::eval::missing_evaluator(call);
    return detail::eval::as_call(call, [&] {
      const void* op = detail::ir::Access::live(call).payload;
      const auto is_aligned = [](const Tensor& tensor) { return tensor.is_aligned(); };
      if (std::all_of(operands.begin(), operands.end(), is_aligned))
        return entry->run(op, Inputs(operands), {call, entries_});
      std::vector<Tensor> aligned(operands.size());
      for (std::size_t i = 0; i < operands.size(); ++i) aligned[i] = operands[i].aligned();
      return entry->run(op, Inputs(aligned), {call, entries_});
    });
  }

 private:
  friend detail::eval::JoinedEvaluators;

  constexpr explicit Evaluators(std::span<const detail::eval::EvaluatorEntry> entries) : entries_(entries) {}

  const detail::eval::EvaluatorEntry* find(Node call) const {
    return detail::eval::find_evaluator(entries_, call.op().id);
  }

  std::span<const detail::eval::EvaluatorEntry> entries_;
};

// Not inline, so that `extern template` can keep it to one file.
template <class Ops>
const Evaluators& Evaluators::of() {
  static constexpr Evaluators evaluators(Apply<detail::eval::EvaluatorTable, Ops>::entries);
  return evaluators;
}

namespace detail::eval {

/// Those of the built-in node types, and `own` unless that is null. <graft/eval.hpp> defines it.
template <class = void>
const Evaluators& standard_evaluators_and(const Evaluators* own);

}  // namespace detail::eval

}  // namespace graft
