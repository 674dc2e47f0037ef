#pragma once

// A near miss is a match that is wrong in at most two places, and right in more than half of the pattern.

#include <graft/ir/print.hpp>
#include <graft/pattern/describe.hpp>
#include <graft/pattern/detail/search.hpp>
#include <optional>
#include <string>
#include <vector>

namespace graft {
namespace pattern {

/// One place where a graph differs from a pattern.
struct Mismatch {
  /// The node there, as messages name it.
  std::string node;
  /// The part of the pattern that failed, as a formula.
  std::string part;
  /// Such as "constant is 0.17, wanted 1/6".
  std::string reason;
};

}  // namespace pattern

namespace detail::patterns {

/// Lets a search go on past a fault, and keeps the attempt that came closest.
class Forgiver {
 public:
  static constexpr bool forgives = true;

  bool has_forgiven() const { return !current_.empty(); }

  template <class Part, class Next>
  bool forgive(Fault fault, const Part& part, Site site, NodeData* earlier, const Next& next) {
    if (current_.size() == max_faults) return false;
    // A wrong value or a failed test still has the right structure.
    const bool structural = fault != Fault::value && fault != Fault::widens && fault != Fault::predicate;
    const int lost = !structural                     ? 0
                     : fault == Fault::extra_operand ? Part::weight / 2
                                                     : std::max(Part::weight, 1);
    current_.push_back({fault, site, earlier, lost, &part, &describe<Part>});
    next();
    current_.pop_back();
    return false;
  }

  /// The search reached the end of a pattern of this weight.
  void finish(int weight) {
    if (2 * lost_in(current_) >= weight && has_forgiven()) return;
    const auto cost = [](const std::vector<Slip>& slips) { return std::pair(lost_in(slips), slips.size()); };
    if (!best_ || cost(current_) < cost(*best_)) best_ = current_;
  }

  std::optional<std::vector<pattern::Mismatch>> best() const {
    if (!best_) return std::nullopt;
    std::vector<pattern::Mismatch> mismatches;
    for (const Slip& slip : *best_) {
      const auto [part, wanted] = slip.describe(slip.part);
      const Node node = Access::handle(slip.site.value != nullptr ? slip.site.value : slip.site.user);
      mismatches.push_back({to_string(node), part, reason(slip, part, wanted)});
    }
    return mismatches;
  }

 private:
  static constexpr std::size_t max_faults = 2;

  struct Description {
    std::string part;
    std::string wanted;
  };

  struct Slip {
    Fault fault;
    Site site;
    NodeData* earlier;
    int lost;
    const void* part;
    Description (*describe)(const void*);
  };

  template <class Part>
  static Description describe(const void* erased) {
    const Part& part = *static_cast<const Part*>(erased);
    if constexpr (requires { part.test.describe(); }) {
      return {Speller::text(part, false), part.test.describe()};
    } else {
      return {Speller::text(part, false), "its predicate to hold"};
    }
  }

  static int lost_in(const std::vector<Slip>& slips) {
    int lost = 0;
    for (const Slip& slip : slips) lost += slip.lost;
    return lost;
  }

  static std::string reason(const Slip& slip, const std::string& part, const std::string& wanted) {
    const Node node = Access::handle(slip.site.value);
    switch (slip.fault) {
      case Fault::kind:
        return cat(node ? "found " + operator_name(node) : "operand is omitted", ", wanted ", part);
      case Fault::extra_operand:
        return cat("it has ", node.inputs().size(), " operands, more than the pattern lists");
      case Fault::value: return cat("constant is ", summary_of(*node.as<Constant>()), ", wanted ", part);
      case Fault::widens: return cat("constant has shape ", node.shape(), ", which may widen the result");
      case Fault::predicate:
        return cat("it is ", node.type(), attribute_text(node).empty() ? "" : " ", attribute_text(node),
                   " with ", node.use_count(), node.use_count() == 1 ? " use" : " uses", ", wanted ", wanted);
      case Fault::repeat:
        return cat(part, " is another value elsewhere in the match: ", Access::handle(slip.earlier));
      case Fault::index: return cat("it is result ", node.as<op::TupleGetItem>()->index, ", wanted ", part);
      case Fault::chain_length: return "the chain has too few terms";
    }
    return {};
  }

  std::vector<Slip> current_;
  std::optional<std::vector<Slip>> best_;
};

}  // namespace detail::patterns

namespace pattern {

/// Why `pattern` does not match at `node`: an empty list if it does, and nothing if it is not even close.
template <Pattern P>
[[nodiscard]] std::optional<std::vector<Mismatch>> near_miss(const P& pattern, Node node) {
  detail::patterns::Search<P, detail::patterns::Forgiver> search;
  search.run(pattern, detail::ir::Access::live(node), [&] {
    search.observer.finish(P::weight);
    return false;
  });
  return search.observer.best();
}

}  // namespace pattern
}  // namespace graft
