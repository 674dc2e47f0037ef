#pragma once

#include <graft/core/type_list.hpp>
#include <graft/rewrite/pass_info.hpp>
#include <utility>

namespace graft::detail::rewrites {

/// What rewrites and pipelines share: one object of each member type.
template <class... Members>
class Group {
 public:
  /// The single passes within, as a type list.
  using Passes = PassesOf<Members...>;

  Group() = default;
  explicit Group(Members... members)
    requires(sizeof...(Members) > 0)
      : members_(std::move(members)...) {}

  template <class Visit>
  void for_each_pass(Visit&& visit) {
    for_each_member([&](auto& member) { graft::for_each_pass(member, visit); });
  }

 protected:
  template <class Visit>
  void for_each_member(Visit&& visit) {
    boost::hana::unpack(members_, [&](Members&... member) { (visit(member), ...); });
  }

 private:
  boost::hana::basic_tuple<Members...> members_;
};

}  // namespace graft::detail::rewrites
