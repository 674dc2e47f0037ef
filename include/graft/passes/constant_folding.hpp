#pragma once

#include <cmath>
#include <graft/eval/evaluators.hpp>
#include <graft/ops/detail/cost.hpp>
#include <graft/ops/inference.hpp>
#include <graft/passes/casts.hpp>
#include <graft/passes/detail/compressed_weights.hpp>
#include <graft/rewrite.hpp>
#include <optional>
#include <vector>

namespace graft::passes {
namespace detail {

inline bool has_constant_values(Node node) {
  const std::vector<Dim>& values = node.type().values();
  return !values.empty() && node.shape().is_static() &&
         std::all_of(values.begin(), values.end(), [](const Dim& value) { return value.is_constant(); });
}

inline bool is_foldable(Node node) {
  if (node.kind() != NodeKind::call || has(node.op().traits, Traits::unrepeatable) ||
      node.is<op::MakeTuple>())
    return false;
  const Operands inputs = node.inputs();
  return std::all_of(inputs.begin(), inputs.end(),
                     [](Node input) { return !input || input.is<Constant>(); }) ||
         has_constant_values(node);
}

/// The sizes that inference followed into a node, as a tensor.
inline Tensor tensor_of_values(Node node) {
  const Extents values = *known_integers(node);
  return with_element_type(node.element_type(), [&]<class T> {
    if constexpr (std::is_integral_v<T>) {
      return Tensor::generate<T>(*node.shape().extents(), [&](std::span<T> out) {
        for (std::size_t i = 0; i < out.size(); ++i) out[i] = static_cast<T>(values.at(i));
      });
    } else {
      return Tensor();
    }
  });
}

/// Infinite if it is not known. A string counts as one byte.
inline double size_in_bytes(const Type& type) {
  double total = 0;
  for (const Type& member : type.members()) total += size_in_bytes(member);
  if (type.is_tuple()) return total;
  const auto count = type.shape().element_count().constant();
  const int bits = bit_width(type.element_type());
  return count ? static_cast<double>(*count) * (bits != 0 ? bits : 8) / 8 : __builtin_inf();
}

/// Runtimes may compute f16 arithmetic in f32, where a later step can bring such a value back into range.
inline bool overflows_half(Node call, const Tensor& result) {
  if (result.element_type() != ElementType::f16 || !has(call.op().traits, Traits::elementwise)) return false;
  const ElementView<Half> elements = result.view<Half>();
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (__builtin_isinf(float{elements[i]})) return true;
  }
  return false;
}

/// What a cast gives for a float outside its integer type's range is up to the runtime and the processor.
inline bool casts_out_of_range(Node call) {
  if (!call.is<op::Cast>() && !call.is<op::CastLike>()) return false;
  const Tensor& source = *call.input(0).as<Constant>();
  const ElementType type = call.element_type();
  if (!is_floating(source.element_type()) || !is_computable(source.element_type()) || !is_integral(type) ||
      !is_computable(type))
    return false;
  const double end = std::ldexp(1, digits_of(type));
  for (std::size_t i = 0; i < source.size(); ++i) {
    const double whole = std::trunc(source.at(i));
    if (!(whole >= (has_sign(type) ? -end : 0) && whole < end)) return true;
  }
  return false;
}

/// The bytes that folding has added to a model so far.
struct FoldedBytes {
  double count = 0;
};

inline double folded_bytes(const UserData& of_model) {
  const auto* folded = of_model.get<FoldedBytes>();
  return folded != nullptr ? folded->count : 0;
}

/// The bulk of the empty tensors in a type.
inline double empty_bulk_of(const Type& type) {
  double bulk = type.shape().element_count().is(0) ? bulk_of(type.shape()) : 0;
  for (const Type& member : type.members()) bulk += empty_bulk_of(member);
  return bulk;
}

/// Declines unless computing the call takes seconds at most, and little memory. A few bytes of attributes can
/// ask for hours, though the result is small.
inline bool is_affordable(Node call, Rewriter& rewriter) {
  constexpr double most_steps = 0x1p32;
  constexpr double most_scratch = 0x1p23;
  const Cost cost = call.cost();
  const double steps = cost.multiply_adds + cost.other_steps;
  double scratch = cost.scratch + empty_bulk_of(call.type());
  for (const Node operand : call.inputs()) scratch += operand ? empty_bulk_of(operand.type()) : 0;
  if (steps > most_steps) return rewriter.decline("computing it would take about ", steps, " steps");
  return scratch <= most_scratch || rewriter.decline("computing it would hold about ", scratch, " elements");
}

inline bool fold(const Evaluators& evaluators, std::size_t max_growth, Rewriter& rewriter) {
  const Node call = rewriter.root();
  if (has_constant_values(call)) return rewriter.replace(rewriter.constant(tensor_of_values(call)));
  if (!evaluators.has(call)) return rewriter.decline("there is no evaluator for ", call.op().name);

  std::vector<Tensor> operands;
  double growth = size_in_bytes(call.type());
  for (const Node input : call.inputs()) {
    operands.push_back(input ? *input.as<Constant>() : Tensor());
    if (input && input.use_count() == 1) growth -= size_in_bytes(input.type());
  }
  if (growth > static_cast<double>(max_growth))
    return rewriter.decline("a constant of ", call.type(), " may add more than ", max_growth, " bytes");
  UserData& of_model = Access::live(call.graph()).store->user_data;
  const double total = folded_bytes(of_model) + growth;
  if (const double most = 512 * std::max(static_cast<double>(max_growth), 0x1p20); growth > 0 && total > most)
    return rewriter.decline("folding would have added more than ", most, " bytes to the model");

  std::vector<Node> results;
  try {
    if (!is_affordable(call, rewriter)) return false;
    if (casts_out_of_range(call)) return rewriter.decline("a number does not fit ", call.element_type());
    for (const Tensor& result : evaluators.run(call, operands)) {
      if (overflows_half(call, result)) return rewriter.decline("the result does not fit f16");
      const Type& type = call.type().is_tuple() ? call.type().members().at(results.size()) : call.type();
      results.push_back(rewriter.constant(result, type.quantization()));
    }
  } catch (const Error& error) {
    // It may lie in a branch that is never taken, or use a type that only another runtime computes with.
    return rewriter.decline(error.what());
  }
  of_model.set(FoldedBytes{total});
  return rewriter.replace(call.type().is_tuple() ? Node(rewriter.call(op::MakeTuple{}, results))
                                                 : results.at(0));
}

}  // namespace detail

/// Replaces a call on constants by its result, and a size that is known by a constant. It folds the node
/// types in `Ops`, whose evaluators must be declared where it is used.
///
/// It leaves alone a result past `max_growth`, a call that would take very long or that fails, an input with
/// a default value, an unknown operator, a result that overflows f16, and a cast of a float that its integer
/// type cannot hold.
template <class Ops>
struct BasicConstantFolding {
  static constexpr std::string_view name = "ConstantFolding";
  static constexpr std::string_view description = "Computes calls on constants, and sizes that are known";
  static constexpr auto pattern = any<>(predicate("constant operands", detail::is_foldable));

  /// The most bytes that one fold may add to the model, after counting the constants that it makes unused.
  /// All folds together may add 512 times as much, and at least 512 MiB.
  std::size_t max_growth = std::size_t{1} << 20;
  /// Keeps compressed weights compressed, by not folding a FakeQuantize, a Cast of weights of up to 8 bits
  /// that feeds a Sub, Mul or FakeQuantize, a Cast of several numbers that is marked `decompression`, or one
  /// that is marked `DISABLED_CONSTANT_FOLDING`.
  bool keep_compressed_weights = true;
  /// The evaluators to use in place of those of `Ops`, if it is not null.
  const Evaluators* evaluators = nullptr;

  bool rewrite(const auto& /*match*/, Rewriter& rewriter) const {
    if (keep_compressed_weights && detail::expands_compressed_weights(rewriter.root()))
      return rewriter.decline("the weights are compressed on purpose");
    return detail::fold(evaluators != nullptr ? *evaluators : Evaluators::of<Ops>(), max_growth, rewriter);
  }
};

}  // namespace graft::passes

namespace graft {

template <class Ops>
inline constexpr TypeId detail::rewrites::pass_id<passes::BasicConstantFolding<Ops>> =
    type_id<passes::BasicConstantFolding<TypeList<>>>;

}  // namespace graft
