#pragma once

// A graph as a list of steps on numbered slots. All graphs of a model share the slots, so a body reads its
// free variables where they are.

#include <graft/eval/kernel.hpp>
#include <unordered_set>

namespace graft::detail::eval {

using Slot = std::uint32_t;

/// Stands for an omitted operand or a body, and always holds no tensor.
inline constexpr Slot empty_slot = 0;

struct Block;

struct Step {
  Node node;
  Slot result = empty_slot;
  std::vector<Slot> operands;
  /// The values that nothing needs after this step.
  std::vector<Slot> last_uses;
  Kernel kernel;
  std::vector<Block> bodies;
};

struct Block {
  /// What a body takes from the graphs around it.
  std::vector<std::pair<Node, Slot>> captured;
  std::vector<Slot> parameters;
  std::vector<Step> steps;
  std::vector<Slot> outputs;
};

struct Plan {
  Block main;
  std::size_t slot_count = 1;
  /// The calls that have no kernel.
  UnsupportedCalls unsupported;
};

/// Plans backwards from the outputs, so the first use it meets is the last, and unused nodes cost nothing.
class Planner {
 public:
  /// The values of the calls that are `given` follow the graph's parameters.
  static Plan plan(FuncGraph graph, const KernelChooser& choose, std::span<const Node> given = {}) {
    Planner planner(choose);
    planner.plan_.main = planner.plan_block(graph, given);
    return std::move(planner.plan_);
  }

 private:
  explicit Planner(const KernelChooser& choose) : choose_(choose) {}

  Slot& slot_of(Node node) {
    if (node.id() >= slots_.size()) slots_.resize(node.id() + std::size_t{1}, empty_slot);
    return slots_[node.id()];
  }

  /// Adds the value to `last_uses` if no later step uses it. A body's free variables have a later use
  /// already.
  Slot use(Node value, std::vector<Slot>& last_uses) {
    if (!value || value.is<Body>()) return empty_slot;
    Slot& slot = slot_of(value);
    if (slot != empty_slot) return slot;
    slot = static_cast<Slot>(plan_.slot_count++);
    last_uses.push_back(slot);
    return slot;
  }

  Block plan_block(FuncGraph graph, std::span<const Node> given = {}) {
    if (!graph.return_node()) fail("graph ", quote(graph.name()), " has no outputs");
    Block block;
    std::vector<Slot> kept;
    const std::vector<Node> nodes = graph.nodes();
    const std::unordered_set<Node> is_given(given.begin(), given.end());
    // A body with several users is planned for each.
    for (const Node node : nodes) slot_of(node) = empty_slot;
    for (const Node output : graph.outputs()) block.outputs.push_back(use(output, kept));
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      if (slot_of(*node) != empty_slot && !node->is<Parameter>() && !is_given.contains(*node))
        block.steps.push_back(plan_step(*node));
    }
    std::reverse(block.steps.begin(), block.steps.end());
    for (const Node parameter : graph.parameters()) block.parameters.push_back(use(parameter, kept));
    for (const Node call : given) block.parameters.push_back(use(call, kept));
    return block;
  }

  void plan_body(FuncGraph body, Step& step) {
    std::vector<std::pair<Node, Slot>> captured;
    for (const Node value : body.free_variables()) captured.emplace_back(value, use(value, step.last_uses));
    step.bodies.emplace_back(plan_block(body)).captured = std::move(captured);
  }

  Step plan_step(Node node) {
    Step step;
    step.node = node;
    step.result = slot_of(node);
    const bool runs_bodies = node.op().id == type_id<op::If> || node.op().id == type_id<op::Loop> ||
                             node.op().id == type_id<op::Scan> ||
                             node.op().id == type_id<op::ov::TensorIterator>;
    for (const Node operand : node.inputs()) {
      step.operands.push_back(use(operand, step.last_uses));
      if (runs_bodies && operand.is<Body>()) plan_body(*operand.as<Body>(), step);
    }
    if (runs_bodies || node.is<Constant>() || node.is<op::MakeTuple>() || node.is<op::TupleGetItem>())
      return step;
    step.kernel = choose_(node);
    if (step.kernel) return step;
    plan_.unsupported.add(node);
    // Its bodies never run, but a refusal lists what they lack too.
    for (const Node operand : node.inputs()) {
      if (const Body body = operand.as<Body>()) plan_body(*body, step);
    }
    return step;
  }

  const KernelChooser& choose_;
  Plan plan_;
  /// By node id.
  std::vector<Slot> slots_;
};

}  // namespace graft::detail::eval
