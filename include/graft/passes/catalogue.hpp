#pragma once

// The transformations of nGraph's catalogue, under their names there. docs/catalogue.md has the table.

#include <graft/core/type_list.hpp>

namespace graft::passes {

/// Every rule of the catalogue, as a type list. Some undo others, so pick from it, or take a ready pipeline.
// clang-format off
using Catalogue = Join<
    // Fusions and folding

    // Layout and versions

    // Quantisation and decompositions

    // Recurrent layers and detection

    TypeList<>>;
// clang-format on

}  // namespace graft::passes
