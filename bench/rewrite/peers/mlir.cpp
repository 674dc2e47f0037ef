// The same ten rules as C++ patterns for MLIR's greedy driver. The dialect has no folders or verifiers, and
// the driver is set to do nothing but apply the patterns, so MLIR does no work that graft does not. It is
// linked statically, and credited with the faster of its two traversal orders. It needs Debian's
// libmlir-19-dev and llvm-19-dev.

#include <mlir/IR/Builders.h>
#include <mlir/IR/BuiltinOps.h>
#include <mlir/IR/Dialect.h>
#include <mlir/IR/PatternMatch.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>
#include <mlir/Transforms/GreedyPatternRewriteDriver.h>

#include <cmath>
#include <cstdlib>

#include "../workload.hpp"

// NOLINTBEGIN(readability-identifier-naming): MLIR looks these names up
namespace toy {

using mlir::Operation;
using mlir::Value;

constexpr std::array names{"toy.input",    "toy.number",   "toy.add",  "toy.sub",        "toy.mul",
                           "toy.div",      "toy.pow",      "toy.neg",  "toy.relu",       "toy.erf",
                           "toy.exp",      "toy.log",      "toy.sqrt", "toy.sigmoid",    "toy.tanh",
                           "toy.clip",     "toy.mean",     "toy.gelu", "toy.hard_swish", "toy.swish",
                           "toy.softplus", "toy.normalize"};

template <std::size_t Index>
struct Pure : mlir::Op<Pure<Index>, mlir::OpTrait::VariadicOperands, mlir::OpTrait::OneResult,
                       mlir::MemoryEffectOpInterface::Trait> {
  using Pure::Op::Op;

  static llvm::StringRef getOperationName() { return names[Index]; }
  static llvm::ArrayRef<llvm::StringRef> getAttributeNames() { return {}; }
  void getEffects(llvm::SmallVectorImpl<mlir::MemoryEffects::EffectInstance>& /*effects*/) {}

  static void build(mlir::OpBuilder& /*builder*/, mlir::OperationState& state, mlir::Type type,
                    mlir::ValueRange operands) {
    state.addOperands(operands);
    state.addTypes(type);
  }
};

template <workload::Kind K>
using Of = Pure<static_cast<std::size_t>(K)>;
using enum workload::Kind;
using Gelu = Pure<17>;
using HardSwish = Pure<18>;
using Swish = Pure<19>;
using Softplus = Pure<20>;
using Normalize = Pure<21>;

struct Dialect : mlir::Dialect {
  static llvm::StringRef getDialectNamespace() { return "toy"; }

  explicit Dialect(mlir::MLIRContext* context) : mlir::Dialect("toy", context, mlir::TypeID::get<Dialect>()) {
    [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      addOperations<Pure<Index>...>();
    }(std::make_index_sequence<names.size()>());
  }
};

template <workload::Kind K>
Operation* producer(Value value) {
  return value ? value.getDefiningOp<Of<K>>().getOperation() : nullptr;
}

/// An operand of the K that makes `value`, or null.
template <workload::Kind K>
Value inside(Value value, unsigned index = 0) {
  Operation* op = producer<K>(value);
  return op != nullptr ? op->getOperand(index) : Value();
}

bool is_number(Value value, double wanted) {
  Operation* op = producer<number>(value);
  return op != nullptr &&
         std::abs(llvm::cast<mlir::FloatAttr>(op->getAttrs()[0].getValue()).getValueAsDouble() - wanted) <=
             2.5e-6 * wanted;
}

/// What `find(a, b)` gives for either order of a commutative K's operands, or null.
template <workload::Kind K>
Value either_order(Value value, const auto& find) {
  Operation* op = producer<K>(value);
  if (op == nullptr) return {};
  const Value found = find(op->getOperand(0), op->getOperand(1));
  return found ? found : find(op->getOperand(1), op->getOperand(0));
}

/// The other operand of a K that has `wanted` as one, or null.
template <workload::Kind K>
Value beside(Value value, double wanted) {
  return either_order<K>(value, [&](Value a, Value b) { return is_number(b, wanted) ? a : Value(); });
}

/// The first operand of a K whose second is `wanted`, or null.
template <workload::Kind K>
Value before(Value value, double wanted) {
  return is_number(inside<K>(value, 1), wanted) ? inside<K>(value) : Value();
}

Value times_one(Value root) { return beside<mul>(root, 1); }
Value plus_zero(Value root) { return beside<add>(root, 0); }
Value double_neg(Value root) { return inside<neg>(inside<neg>(root)); }
Value double_relu(Value root) {
  return producer<relu>(inside<relu>(root)) != nullptr ? inside<relu>(root) : Value();
}
Value softplus(Value root) { return inside<exp>(beside<add>(inside<log>(root), 1)); }

Value swish(Value root) {
  return either_order<mul>(root,
                           [](Value x, Value gate) { return inside<sigmoid>(gate) == x ? x : Value(); });
}

Value gelu(Value root) {
  return either_order<mul>(beside<mul>(root, 0.5), [](Value x, Value gate) {
    return before<div>(inside<erf>(beside<add>(gate, 1)), std::numbers::sqrt2) == x ? x : Value();
  });
}

Value hard_swish(Value root) {
  return either_order<mul>(before<div>(root, 6), [](Value x, Value gate) {
    return beside<add>(before<clip>(gate, 0), 3) == x && is_number(inside<clip>(gate, 2), 6) ? x : Value();
  });
}

Value normalize(Value root) {
  const Value centred = inside<div>(root);
  const Value x = inside<sub>(centred);
  if (!x || inside<mean>(inside<sub>(centred, 1)) != x) return {};
  return before<pow>(inside<mean>(beside<add>(inside<sqrt>(inside<div>(root, 1)), 1e-5)), 2) == centred
             ? x
             : Value();
}

/// Replaces a Root by what `Find` gives, or by a Fused of that.
template <workload::Kind Root, Value (*Find)(Value), class Fused = void>
struct Rule : mlir::OpRewritePattern<Of<Root>> {
  using Rule::OpRewritePattern::OpRewritePattern;

  mlir::LogicalResult matchAndRewrite(Of<Root> op, mlir::PatternRewriter& rewriter) const override {
    const Value x = Find(op->getResult(0));
    if (!x) return mlir::failure();
    if constexpr (std::is_void_v<Fused>) {
      rewriter.replaceOp(op, x);
    } else {
      rewriter.replaceOpWithNewOp<Fused>(op, x.getType(), x);
    }
    return mlir::success();
  }
};

struct PlusNeg : mlir::OpRewritePattern<Of<add>> {
  using OpRewritePattern::OpRewritePattern;

  mlir::LogicalResult matchAndRewrite(Of<add> op, mlir::PatternRewriter& rewriter) const override {
    Value y;
    const Value x = either_order<add>(op->getResult(0),
                                      [&](Value a, Value b) { return (y = inside<neg>(b)) ? a : Value(); });
    if (!x) return mlir::failure();
    rewriter.replaceOpWithNewOp<Of<sub>>(op, x.getType(), mlir::ValueRange{x, y});
    return mlir::success();
  }
};

mlir::OwningOpRef<mlir::ModuleOp> make_module(const workload::Graph& graph, mlir::MLIRContext& context) {
  mlir::OpBuilder builder(&context);
  const mlir::Location nowhere = builder.getUnknownLoc();
  mlir::OwningOpRef<mlir::ModuleOp> module = mlir::ModuleOp::create(nowhere);
  builder.setInsertionPointToEnd(module->getBody());
  const mlir::Type type = mlir::RankedTensorType::get({1, 8, 32}, builder.getF32Type());
  std::vector<Value> made;
  for (const workload::Step& step : graph.steps) {
    mlir::OperationState state(nowhere, names.at(static_cast<std::size_t>(step.kind)));
    for (const int operand : step.operands) {
      if (operand >= 0) state.addOperands(made[static_cast<std::size_t>(operand)]);
    }
    if (step.kind == number) state.addAttribute("value", builder.getF64FloatAttr(step.value));
    state.addTypes(type);
    made.push_back(builder.create(state)->getResult(0));
  }
  builder.create(mlir::OperationState(nowhere, "host.output", made.back(), {}));
  return module;
}

}  // namespace toy
// NOLINTEND(readability-identifier-naming)

workload::Outcome workload::rewrite_with_mlir(const Graph& graph) {
  using namespace toy;
  using enum Kind;
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  context.loadDialect<Dialect>();
  mlir::RewritePatternSet rules(&context);
  rules.add<Rule<mul, times_one>, Rule<add, plus_zero>, Rule<neg, double_neg>, Rule<relu, double_relu>,
            PlusNeg, Rule<mul, gelu, Gelu>, Rule<div, hard_swish, HardSwish>, Rule<mul, swish, Swish>,
            Rule<log, softplus, Softplus>, Rule<div, normalize, Normalize>>(&context);
  const mlir::FrozenRewritePatternSet frozen(std::move(rules));

  // MLIR is credited with the faster of its two traversal orders.
  Outcome best{INFINITY};
  for (const bool top_down : {true, false}) {
    mlir::OwningOpRef<mlir::ModuleOp> module = make_module(graph, context);
    mlir::GreedyRewriteConfig config;
    config.useTopDownTraversal = top_down;
    config.enableRegionSimplification = mlir::GreedySimplifyRegionLevel::Disabled;
    Outcome outcome{seconds_of([&] {
      if (mlir::failed(mlir::applyPatternsAndFoldGreedily(*module, frozen, config))) std::abort();
    })};
    for (Operation& op : *module->getBody())
      outcome.calls_left += op.getNumOperands() != 0 && op.getNumResults() != 0;
    if (outcome.seconds < best.seconds) best = outcome;
  }
  return best;
}
