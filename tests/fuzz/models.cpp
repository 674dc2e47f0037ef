#include "models.hpp"

#include <graft/ir/clone.hpp>
#include <graft/ir/dot.hpp>
#include <graft/ir/print.hpp>
#include <graft/ir/verify.hpp>
#include <graft/passes/pipelines.hpp>

#include "harness.hpp"

void fuzz::exercise(graft::Model& model, const RoundTrip& format) {
  const auto write_and_read_back = [&] {
    // Folding may show that the operands of a call never did fit.
    const bool is_sound = accepts([&] { graft::verify(model); });
    if (accepts([&] { format.write(model); }) && is_sound) must_accept("reading back", format.read_back);
  };
  must_accept("printing", [&] { return to_string(model) + to_dot(model.graph()); });
  write_and_read_back();
  const graft::Model original = clone(model);
  bool has_changed = false;
  accepts([&] { has_changed = graft::passes::simplify(model).changed(); });
  if (has_changed) write_and_read_back();
  exercise_conversions(original);
  exercise_session(original, model);
}
