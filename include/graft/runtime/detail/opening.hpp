#pragma once

// From a model as it was read to a program.

#include <graft/ir/detail/local_functions.hpp>
#include <graft/ir/detail/running_form.hpp>
#include <graft/runtime/detail/program.hpp>
#include <graft/runtime/detail/shared_names.hpp>
#include <graft/runtime/detail/simplified.hpp>

#ifndef GRAFT_EXTERN_RUNTIME
#include <graft/runtime/detail/scheduled_program.hpp>
#endif

namespace graft::detail::fast {

template <class>
std::shared_ptr<const Program> open_program(const Model& model, const SessionOptions& options,
                                            const Evaluators& evaluators) {
  const auto compile = [options, &evaluators](const Model& source) {
    auto program = make_program(simplified(source, evaluators), options, evaluators);
    release_mapped_weights(source);
    return program;
  };
  const auto* functions = model.user_data().get<LocalFunctions>();
  const auto* form = model.user_data().get<ir::RunningForm>();
  if (functions == nullptr && form == nullptr) return SharedNamesProgram::of(model, compile);
  Model copy = clone(model);
  if (functions != nullptr) functions->inline_into(copy);
  if (form != nullptr) {
    copy.set_target({});
    copy.user_data().erase<ir::RunningForm>();
    const ExposedVariables variables{form->adopt(copy)};  // it may put another model in its place
    copy.user_data().set(variables);
  }
  return SharedNamesProgram::of(copy, compile);
}

}  // namespace graft::detail::fast
