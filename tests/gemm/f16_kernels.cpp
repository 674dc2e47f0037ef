// The command has no use for these, so they are not among those of examples/compiled.
#include <graft/gemm/instantiate_f16.hpp>
