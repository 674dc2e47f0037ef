#pragma once

// Seeded results for a call that cannot be evaluated.

#include <graft/eval/inputs.hpp>
#include <graft/ir/claimed_type.hpp>
#include <graft/testing/detail/demands.hpp>
#include <graft/testing/detail/random.hpp>
#include <map>
#include <string>

namespace graft::testing::detail {

/// What inference says of the call on these tensors. It throws if they do not fit.
inline Type type_on(Node call, std::span<const Tensor> operands) {
  return call.op().infer(Access::live(call).payload, TensorsAsOperands(Inputs(operands)).operands());
}

/// A result has the sizes that inference proves. The others come from the first of these to say anything: the
/// weights that follow, its file's declaration, and the call's operands.
class ResultMaker {
 public:
  ResultMaker(FuncGraph graph, std::span<const Tensor> inputs, std::uint64_t seed, SeededValues values)
      : random_(~seed), values_(values) {
    const std::vector<Parameter> parameters = graph.parameters();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i]) bind(parameters[i].shape(), inputs[i].extents());
    }
  }

  std::vector<Tensor> results_of(Node call, std::span<const Tensor> operands) {
    const Type proven = type_on(call, operands);
    const Type& declared = claimed_type(call);
    const Tensor like = operands.empty() ? Tensor() : operands.front();
    if (!proven.is_tuple()) return {result(call, proven, declared, like, likely_extents(call, operands))};
    // An operator that has only effects is an operand of the next, to keep their order.
    if (proven.members().empty()) return {Tensor::scalar(0.0F)};
    std::vector<Node> members(proven.members().size());
    for (const Use& use : call.users()) {
      const auto item = use.user.as<op::TupleGetItem>();
      if (item && item->index < std::ssize(members)) members[static_cast<std::size_t>(item->index)] = item;
    }
    std::vector<Tensor> results(members.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      results[i] =
          result(members[i], proven.members()[i],
                 i < declared.members().size() ? declared.members()[i] : Type(), like, like.extents());
    }
    return results;
  }

 private:
  /// Those of the first operand, unless that lists the sizes of a tensor of floats, or meets a matrix of
  /// weights.
  static Extents likely_extents(Node call, std::span<const Tensor> operands) {
    if (operands.empty() || !operands[0]) return {};
    const Tensor& first = operands[0];
    const Shape& declared = claimed_type(call).shape();
    const bool lists_sizes = first.rank() == 1 && is_integral(first.element_type()) &&
                             is_floating(call.element_type()) && first.size() > 1 && first.size() <= 5 &&
                             declared.has_rank(first.size());
    Extents extents = first.extents();
    if (lists_sizes) {
      extents.resize(first.size());
      for (std::size_t axis = 0; axis < extents.size(); ++axis)
        extents[axis] = static_cast<std::int64_t>(std::clamp(first.at(axis), 1.0, 0x1p12));
      return element_count(extents) <= std::size_t{1} << 24 ? extents : first.extents();
    }
    const bool has_weights = call.input(1).is<Constant>() && operands[1].rank() == 2 && !extents.empty();
    if (has_weights && operands[1].extents()[0] == extents.back()) extents.back() = operands[1].extents()[1];
    return extents;
  }

  Tensor result(Node value, const Type& proven, const Type& declared, const Tensor& like,
                const Extents& likely) {
    const Extents extents = extents_for(value, proven.shape(), declared.shape(), likely);
    bind(proven.shape(), extents);
    bind(declared.shape(), extents);
    ElementType type = proven.element_type();
    if (type == ElementType::unknown) type = declared.element_type();
    if (type == ElementType::unknown) type = type_for(value, like);
    if (type == ElementType::string) return empty_strings(extents);
    return proven.is_quantized() || !is_computable(type) ? seeded_bytes(type, extents, random_)
                                                         : seeded_tensor(type, extents, random_, values_);
  }

  Extents extents_for(Node value, const Shape& proven, const Shape& declared, const Extents& like) const {
    const std::size_t rank = proven.has_rank()     ? proven.rank()
                             : declared.has_rank() ? declared.rank()
                                                   : like.size();
    Extents extents(rank, 2);
    std::copy_n(like.begin(), std::min(rank, like.size()), extents.begin());
    if (declared.has_rank(rank)) take_known(declared, extents);
    for (const Demand& demand : value ? demands_on(value) : std::vector<Demand>()) {
      const std::int64_t axis = demand.axis < 0 ? demand.axis + std::ssize(extents) : demand.axis;
      if (axis < 0 || axis >= std::ssize(extents)) continue;
      std::int64_t& size = extents[static_cast<std::size_t>(axis)];
      if (size != 1 || !demand.broadcasts) size = demand.size;
    }
    take_known(proven, extents);
    return extents;
  }

  void take_known(const Shape& shape, Extents& extents) const {
    for (std::size_t axis = 0; axis < shape.dims().size(); ++axis) {
      const Dim& dim = shape.dims()[axis];
      if (dim.is_constant()) extents[axis] = *dim.constant();
      if (const auto bound = symbols_.find(dim.symbol_name()); bound != symbols_.end())
        extents[axis] = bound->second;
    }
  }

  void bind(const Shape& shape, const Extents& extents) {
    for (std::size_t axis = 0; shape.has_rank(extents.size()) && axis < extents.size(); ++axis) {
      if (const std::string_view name = shape.dims()[axis].symbol_name(); !name.empty())
        symbols_.emplace(name, extents[axis]);
    }
  }

  /// That of what it is combined with, or else of the call's first operand.
  static ElementType type_for(Node value, const Tensor& like) {
    for (const Use& use : value ? value.users() : std::vector<Use>()) {
      const bool is_alike = use.user.is<op::MatMul>() || use.user.is<op::Gemm>() || use.user.is<op::Conv>() ||
                            has(use.user.op().traits, Traits::commutative);
      const Node other = use.user.input(use.index == 0 ? 1 : 0);
      if (is_alike && other && other.element_type() != ElementType::unknown) return other.element_type();
    }
    return is_computable(like.element_type()) ? like.element_type() : ElementType::f32;
  }

  static Tensor empty_strings(const Extents& extents) {
    const Tensor lengths = Tensor::filled(ElementType::u32, extents, 0);
    return Tensor::share(ElementType::string, extents, lengths.bytes(), lengths.owner());
  }

  SeededRandom random_;
  SeededValues values_;
  std::map<std::string, std::int64_t, std::less<>> symbols_;
};

}  // namespace graft::testing::detail
