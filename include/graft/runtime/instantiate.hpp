#pragma once

// To compile the Session's lowering and kernels once for a whole program, define GRAFT_EXTERN_RUNTIME
// everywhere and include this header in exactly one source file.

#include <graft/runtime/detail/opening.hpp>
#include <graft/runtime/detail/scheduled_program.hpp>

namespace graft::detail::fast {

template std::shared_ptr<const Program> open_program<>(const Model&, const SessionOptions&,
                                                       const Evaluators&);
template std::shared_ptr<const Program> make_program<>(Model, const SessionOptions&, const Evaluators&);

}  // namespace graft::detail::fast
