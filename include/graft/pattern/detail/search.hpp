#pragma once

// Matching. Each part is given `next`, the rest of the match, and succeeds only if that does. So a part with
// choices tries them all against everything that follows, which is full backtracking with no allocation.

#include <graft/pattern/detail/numbers.hpp>
#include <graft/pattern/detail/other_roots.hpp>
#include <graft/pattern/match.hpp>
#include <graft/pattern/predicates.hpp>

namespace graft::detail::patterns {

/// Why a part did not match.
enum class Fault : std::uint8_t {
  kind,
  extra_operand,
  value,
  widens,
  predicate,
  repeat,
  index,
  chain_length
};

/// The observer of an ordinary search. `explain` has another, which may forgive a fault and go on.
struct Unobserved {
  static constexpr bool forgives = false;
};

/// A value, and the call that has it as an operand. The root has no user, and an omitted operand no value.
struct Site {
  NodeData* value = nullptr;
  NodeData* user = nullptr;
};

inline bool same_value(const NodeData* a, const NodeData* b) {
  constexpr TypeId item = type_id<op::TupleGetItem>;
  if (a == b) return true;
  return a != nullptr && b != nullptr && a->op_id == item && b->op_id == item &&
         a->edges[0].value == b->edges[0].value &&
         op_at<op::TupleGetItem>(a->payload).index == op_at<op::TupleGetItem>(b->payload).index;
}

inline bool equal_values(const NodeData* a, const NodeData* b) {
  if (a == nullptr || b == nullptr) return false;
  return same_value(a, b) ||
         (a->kind == NodeKind::constant && b->kind == NodeKind::constant && a->type == b->type &&
          *static_cast<const Tensor*>(a->payload) == *static_cast<const Tensor*>(b->payload));
}

inline bool omits_from(const NodeData& call, std::size_t first) {
  for (std::size_t i = first; i < call.edge_count; ++i) {
    if (call.edges[i].value != nullptr) return false;
  }
  return true;
}

/// The ways to read a tree of one binary node type as exactly `Size` terms.
template <std::size_t Size>
class Groupings {
 public:
  using Terms = std::array<Site, Size>;

  [[gnu::noinline]] explicit Groupings(NodeData& root) : op_(root.op_id) { grow({Site{&root}}, 1, 0); }

  const Terms* begin() const { return found_.data(); }
  const Terms* end() const { return found_.data() + count_; }

 private:
  // Opening terms only from left to right reaches each grouping once.
  void grow(const Terms& terms, std::size_t size, std::size_t first_open) {
    if (size == Size) {
      found_[count_++] = terms;
      return;
    }
    for (std::size_t i = first_open; i < size; ++i) {
      NodeData* call = terms[i].value;
      if (call == nullptr || call->op_id != op_ || call->edge_count != 2) continue;
      Terms opened = terms;
      opened[i] = {call->edges[0].value, call};
      opened[size] = {call->edges[1].value, call};
      grow(opened, size + 1, i);
    }
  }

  static constexpr std::array<std::size_t, 6> catalan{1, 1, 2, 5, 14, 42};

  TypeId op_;
  std::size_t count_ = 0;
  std::array<Terms, catalan[Size - 1]> found_;
};

template <class P, class Observer = Unobserved>
struct Search {
  pattern::Match<P> match;
  [[no_unique_address]] Observer observer;

  /// Calls `accept()` for each way that `whole` matches at `root`, until it returns true.
  template <class Accept>
  bool run(const P& whole, NodeData& root, const Accept& accept) {
    match.roots_[0] = &root;
    return find(whole, {&root}, accept);
  }

 private:
  template <FixedString Name>
  Captured& slot() {
    return match
        .slots_[std::integral_constant<std::size_t, pattern::Match<P>::Table::index_of(Name.view())>::value];
  }

  template <class Part, class Next>
  bool miss([[maybe_unused]] Fault fault, [[maybe_unused]] const Part& part, [[maybe_unused]] Site site,
            [[maybe_unused]] const Next& next, [[maybe_unused]] NodeData* earlier = nullptr) {
    if constexpr (Observer::forgives) {
      return observer.forgive(fault, part, site, earlier, next);
    } else {
      return false;
    }
  }

  static bool is_constant(Site site) {
    return site.value != nullptr && site.value->kind == NodeKind::constant;
  }
  static const Tensor& tensor_at(Site site) { return *static_cast<const Tensor*>(site.value->payload); }

  template <class Next>
  bool find(const AnyPattern& part, Site site, const Next& next) {
    return site.value != nullptr ? next() : miss(Fault::kind, part, site, next);
  }

  template <class Next>
  bool find(const AbsentPattern& part, Site site, const Next& next) {
    return site.value == nullptr ? next() : miss(Fault::kind, part, site, next);
  }

  template <class Next>
  bool find(const ConstantPattern& part, Site site, const Next& next) {
    return is_constant(site) ? next() : miss(Fault::kind, part, site, next);
  }

  template <class Next>
  bool find(const NumberPattern& part, Site site, const Next& next) {
    if (!is_constant(site)) return miss(Fault::kind, part, site, next);
    if (!has_value(tensor_at(site), part)) return miss(Fault::value, part, site, next);
    return tensor_at(site).rank() == 0 || acts_as_scalar(*site.value, site.user)
               ? next()
               : miss(Fault::widens, part, site, next);
  }

  template <std::size_t Size, class Next>
  bool find(const IntegersPattern<Size>& part, Site site, const Next& next) {
    if (!is_constant(site)) return miss(Fault::kind, part, site, next);
    return has_integers(tensor_at(site), part.values) ? next() : miss(Fault::value, part, site, next);
  }

  template <FixedString Name, class Inner, class Next>
  bool find(const BindPattern<Name, Inner>& part, Site site, const Next& next) {
    if constexpr (Name.view().empty()) {
      return find(part.inner, site, next);
    } else {
      NodeData*& bound = slot<Name>().node;
      NodeData* earlier = bound;
      if (earlier != nullptr && !same_value(earlier, site.value))
        return miss(Fault::repeat, part, site, next, earlier);
      bound = site.value;
      if (find(part.inner, site, next)) return true;
      bound = earlier;
      return false;
    }
  }

  template <class Inner, class Test, class Next>
  bool find(const WherePattern<Inner, Test>& part, Site site, const Next& next) {
    return find(part.inner, site, [&] {
      if constexpr (Observer::forgives) {
        // A test may rely on all that comes before it.
        if (observer.has_forgiven()) return next();
      }
      const bool passes = site.value == nullptr ||
                          holds(part.test, Access::handle<typename Inner::Handle>(site.value), match);
      return passes ? next() : miss(Fault::predicate, part, site, next);
    });
  }

  template <class First, class Second, class Next>
  bool find(const EitherPattern<First, Second>& part, Site site, const Next& next) {
    return find(part.first, site, next) || find(part.second, site, next);
  }

  template <FixedString Name, class Next>
  bool find(const EqualPattern<Name>& part, Site site, const Next& next) {
    NodeData* earlier = Access::raw(match.template get<Name>());
    return equal_values(earlier, site.value) ? next() : miss(Fault::repeat, part, site, next, earlier);
  }

  template <class Part, class Next>
  bool find(const Part& /*part*/, Site /*site*/, const Next& /*next*/) {
    static_assert(!sizeof(Part),
                  "graft: with, like, computed and attribute belong in a replacement; in a pattern, test "
                  "with where(...)");
    return false;
  }

  template <class... Parts, class Next>
  bool find(const TogetherPattern<Parts...>& part, Site site, const Next& next) {
    static_assert(sizeof...(Parts) <= P::other_roots + 1, "graft: together(...) must be the whole pattern");
    return find(boost::hana::at_c<0>(part.operands), site, [&] { return find_root<1>(part.operands, next); });
  }

  /// The first capture of a part that has been bound by now.
  template <FixedString... Names, class... Handles>
  NodeData* first_bound(Pack<Capture<Names, Handles>...> /*captures*/) {
    NodeData* found = nullptr;
    static_cast<void>((((found = slot<Names>().node) != nullptr) || ...));
    return found;
  }

  template <class... Parts>
  static constexpr bool shares_a_capture(auto captures) {
    return ((0 + ... + int{CaptureTable<typename Parts::Captures>::has_any_of(captures)}) > 1);
  }

  template <std::size_t Index, class... Parts, class Next>
  bool find_root(const boost::hana::basic_tuple<Parts...>& parts, const Next& next) {
    if constexpr (Index == sizeof...(Parts)) {
      return next();
    } else {
      const auto& part = boost::hana::at_c<Index>(parts);
      using Part = std::remove_cvref_t<decltype(part)>;
      static_assert(
          shares_a_capture<Parts...>(typename Part::Captures{}),
          "graft: the roots of together(...) are found through a value that they share, so give it a name");
      const std::span earlier = std::span(match.roots_).first(Index);
      for (const Node root : possible_roots(first_bound(typename Part::Captures{}), Part::height, earlier)) {
        match.roots_[Index] = Access::raw(root);
        if (find(part, {Access::raw(root)}, [&] { return find_root<Index + 1>(parts, next); })) return true;
      }
      match.roots_[Index] = nullptr;
      return false;
    }
  }

  template <class View, class... Inputs, class Next>
  bool find(const ViewPattern<View, Inputs...>& part, Site site, const Next& next) {
    if (!View::fits(Access::handle(site.value))) return miss(Fault::kind, part, site, next);
    std::vector<Node> operands = Access::handle<View>(site.value).operands();
    if (!(Inputs::is_rest || ...) && operands.size() > sizeof...(Inputs))
      return miss(Fault::extra_operand, part, site, next);
    operands.resize(std::max(operands.size(), sizeof...(Inputs)));
    if (find_listed<0>(part.operands, operands, next)) return true;
    if (!has(View::traits, Traits::commutative) || operands.size() != 2) return false;
    return find_listed<0>(part.operands, std::array{operands[1], operands[0]}, next);
  }

  template <std::size_t Index, class... Inputs, class Next>
  bool find_listed(const boost::hana::basic_tuple<Inputs...>& parts, std::span<const Node> operands,
                   const Next& next) {
    if constexpr (Index == sizeof...(Inputs) - (std::is_same_v<Inputs, RestPattern<"">> || ...)) {
      return next();
    } else {
      return find(boost::hana::at_c<Index>(parts), {Access::raw(operands[Index])},
                  [&] { return find_listed<Index + 1>(parts, operands, next); });
    }
  }

  template <class Inner, class Next>
  bool find(const ElementPattern<Inner>& part, Site site, const Next& next) {
    NodeData* item = site.value;
    if (item == nullptr || item->op_id != type_id<op::TupleGetItem>)
      return miss(Fault::kind, part, site, next);
    if (op_at<op::TupleGetItem>(item->payload).index != static_cast<std::int64_t>(part.index))
      return miss(Fault::index, part, site, next);
    return find(part.inner, {item->edges[0].value, item}, next);
  }

  template <class... Ops, class... Inputs, class Next>
  bool find(const CallPattern<Pack<Ops...>, Inputs...>& part, Site site, const Next& next) {
    NodeData* call = site.value;
    if (call == nullptr || ((call->op_id != type_id<Ops>) && ...)) return miss(Fault::kind, part, site, next);
    constexpr bool has_rest = (Inputs::is_rest || ...);
    if (!has_rest && !omits_from(*call, sizeof...(Inputs)))
      return miss(Fault::extra_operand, part, site, next);
    if constexpr (sizeof...(Inputs) == 2 && !has_rest && (has(traits_of<Ops>, Traits::commutative) || ...)) {
      const bool commutes =
          ((has(traits_of<Ops>, Traits::commutative) && call->op_id == type_id<Ops>) || ...);
      for (std::size_t swap = 0; swap < (commutes ? 2U : 1U); ++swap) {
        if (find_operands<0>(part.operands, *call, swap, next)) return true;
      }
      return false;
    } else {
      return find_operands<0>(part.operands, *call, 0, next);
    }
  }

  template <std::size_t Index, class... Inputs, class Next>
  bool find_operands(const boost::hana::basic_tuple<Inputs...>& parts, NodeData& call, std::size_t swap,
                     const Next& next) {
    if constexpr (Index == sizeof...(Inputs)) {
      return next();
    } else {
      const auto& part = boost::hana::at_c<Index>(parts);
      const Site site{call.input_or_null(Index ^ swap), &call};
      if constexpr (std::remove_cvref_t<decltype(part)>::is_rest) {
        return find_rest(part, {&call, Index}, next);
      } else if constexpr (Index + 1 == sizeof...(Inputs)) {
        return find(part, site, next);
      } else {
        return find(part, site, [&] { return find_operands<Index + 1>(parts, call, swap, next); });
      }
    }
  }

  template <FixedString Name, class Next>
  bool find_rest([[maybe_unused]] const RestPattern<Name>& part, [[maybe_unused]] Captured found,
                 const Next& next) {
    if constexpr (Name.view().empty()) {
      return next();
    } else {
      Captured& bound = slot<Name>();
      const Captured earlier = bound;
      const Operands before = earlier.operands();
      const Operands now = found.operands();
      if (earlier.node != nullptr && !std::equal(before.begin(), before.end(), now.begin(), now.end())) {
        return miss(Fault::repeat, part, {found.node}, next, earlier.node);
      }
      bound = found;
      if (next()) return true;
      bound = earlier;
      return false;
    }
  }

  template <class Op, class... Terms, class Next>
  bool find(const ChainPattern<Op, Terms...>& part, Site site, const Next& next) {
    if (site.value == nullptr || site.value->op_id != type_id<Op>) return miss(Fault::kind, part, site, next);
    const Groupings<sizeof...(Terms)> groupings(*site.value);
    for (const auto& terms : groupings) {
      if (find_terms<0>(part.operands, terms, 0, next)) return true;
    }
    return groupings.begin() == groupings.end() && miss(Fault::chain_length, part, site, next);
  }

  template <std::size_t Index, class Parts, std::size_t Size, class Next>
  bool find_terms(const Parts& parts, const std::array<Site, Size>& terms, unsigned taken, const Next& next) {
    if constexpr (Index == Size) {
      return next();
    } else {
      for (std::size_t i = 0; i < Size; ++i) {
        const unsigned bit = 1U << i;
        const auto others = [&] { return find_terms<Index + 1>(parts, terms, taken | bit, next); };
        if ((taken & bit) == 0 && find(boost::hana::at_c<Index>(parts), terms[i], others)) return true;
      }
      return false;
    }
  }
};

}  // namespace graft::detail::patterns
