#include <graft/ir/clone.hpp>
#include <graft/ir/manager.hpp>
#include <graft/ops/control.hpp>
#include <graft/ops/detail/cost.hpp>
#include <graft/runtime/session.hpp>
#include <graft/testing/seeded_inputs.hpp>
#include <unordered_set>

#include "harness.hpp"
#include "models.hpp"

// A Session rightly computes whatever a model asks for, so only what is known to be small gets computed here.

namespace {

bool is_small(const graft::Type& type) {
  const std::vector<graft::Type>& members = type.members();
  if (type.is_tuple()) return std::all_of(members.begin(), members.end(), is_small);
  return type.shape().is_static() && graft::detail::ops::bulk_of(type.shape()) <= 0x1p14;
}

bool is_little_work(graft::Node node) {
  if (!node || node.is<graft::Body>() || node.is<graft::Constant>() || node.is<graft::op::Return>())
    return true;
  if (node.is<graft::op::Loop>() || !is_small(node.type())) return false;
  if (node.kind() != graft::NodeKind::call) return true;
  graft::Cost cost;
  return fuzz::accepts([&] { cost = node.cost(); }) &&
         cost.multiply_adds + cost.other_steps + cost.scratch <= 0x1p18;
}

bool is_quick_to_run(const graft::Model& model) {
  bool is_quick = true;
  for_each_node(model.graph(), [&](graft::Node node) { is_quick = is_quick && is_little_work(node); });
  return is_quick;
}

/// Planning computes the calls that follow from constants and sizes alone.
bool is_quick_to_plan(const graft::Model& model) {
  std::unordered_set<graft::Node> known;
  const auto is_known = [&](graft::Node node) {
    return !node || node.is<graft::Constant>() || !node.type().values().empty() || known.contains(node);
  };
  bool is_quick = true;
  for_each_node(model.graph(), [&](graft::Node node) {
    if (node.kind() != graft::NodeKind::call) return;
    const graft::Operands operands = node.inputs();
    if (!std::all_of(operands.begin(), operands.end(), is_known)) return;
    known.insert(node);
    is_quick = is_quick && is_little_work(node);
  });
  return is_quick;
}

/// A copy whose inputs have the shapes that `seeded_inputs` gives them. A Session plans for those at once.
graft::Model with_fixed_inputs(const graft::Model& source, std::int64_t size) {
  graft::Model model = clone(source);
  const graft::testing::detail::InputPlan plan(model.graph(), {}, {}, {.first = size});
  const std::vector<graft::Parameter> inputs = model.graph().parameters();
  graft::Transaction transaction = graft::FuncGraphManager::manage(model.graph()).transact();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const graft::Type type(inputs[i].element_type(), graft::Shape(plan.extents()[i]));
    transaction.set_type(inputs[i], type.quantized(inputs[i].type().quantization()));
  }
  transaction.commit();
  return model;
}

bool has_fixed_inputs(const graft::Model& model) {
  const std::vector<graft::Parameter> inputs = model.graph().parameters();
  return std::all_of(inputs.begin(), inputs.end(), [](graft::Node x) { return x.shape().is_static(); });
}

}  // namespace

void fuzz::exercise_session(const graft::Model& model, const graft::Model& simplified) {
  if (!is_quick_to_plan(simplified)) return;
  accepts([&] {
    const graft::Session session(model);
    const auto run = [&](const graft::Model& fixed, const graft::Session& planned, std::int64_t size) {
      // Lowering gives types to what was opaque, but hides what calls cost.
      if (is_quick_to_run(planned.model()) && is_quick_to_run(fixed))
        session.run(graft::testing::seeded_inputs(model, {.size = size}));
    };
    if (has_fixed_inputs(model)) return run(simplified, session, 1);
    for (const std::int64_t size : {1, 3}) {
      accepts([&] {
        const graft::Model fixed = with_fixed_inputs(simplified, size);
        if (is_quick_to_plan(fixed)) run(fixed, graft::Session(fixed), size);
      });
    }
  });
}
