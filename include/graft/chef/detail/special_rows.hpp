#pragma once

// What only a few built-in chefs need.

#include <graft/chef/detail/row.hpp>
#include <graft/core/fixed_string.hpp>

namespace graft::chef::detail {

template <class Chef>
struct TableOnlyWithBlock {
  static constexpr Row row = with(Chef::row, &Row::table_needs_block);
};

template <class Chef>
struct CircleOnly {
  static constexpr Row row = with(Chef::row, &Row::is_circle_only);
};

template <FixedString Key, FixedString Width, FixedString Height>
struct Window {
  static constexpr MapEntry entry{Key.view(), MapEntry::Form::window, wire::int32(Width.view(), 1),
                                  wire::int32(Height.view(), 1)};
};

template <FixedString Key, FixedString Name>
struct IndexType {
  static constexpr MapEntry entry{Key.view(), MapEntry::Form::index_type,
                                  wire::keyword(Name.view(), Names::tensor_type, wire::options::int64_type)};
};

template <FixedString Key>
struct PaddingName {
  static constexpr MapEntry entry{Key.view(), MapEntry::Form::padding_name, wire::options::padding};
};

}  // namespace graft::chef::detail
