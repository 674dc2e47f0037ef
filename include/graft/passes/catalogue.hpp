#pragma once

// The transformations of nGraph's catalogue, under their names there. docs/tables/catalogue.md lists them.

#include <graft/passes/detail/catalogue_families.hpp>

namespace graft::passes {

/// Every rule of the catalogue, as a type list. Some undo others, so pick from it, or take a ready pipeline.
using Catalogue = detail::family::All;

}  // namespace graft::passes
