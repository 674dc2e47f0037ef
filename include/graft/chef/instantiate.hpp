#pragma once

// To compile cooking and uncooking once for a whole program, whatever its lists of chefs, define
// GRAFT_EXTERN_CHEFS everywhere and include this header in exactly one source file.

#include <graft/chef/cook.hpp>
#include <graft/chef/uncook.hpp>

namespace graft::chef::detail {

template std::vector<std::byte> cook_with<>(std::span<const Row>, std::string_view, const CookOptions&);
template Uncooked uncook_with<>(std::span<const Row>, std::span<const std::byte>);

}  // namespace graft::chef::detail
