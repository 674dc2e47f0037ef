#pragma once

// Which of a subgraph's old operators each written one stands for.

#include <graft/formats/tflite/detail/source.hpp>
#include <unordered_map>

namespace graft::tflite::detail {

/// An operator whose tensors still have the source's numbers, with new ones after those.
struct WrittenOperator {
  Table table;
  /// Its number in the source, unless it is new.
  std::optional<std::size_t> source_index = {};
  /// Whether it may do the work of operators that are gone.
  bool is_rewritten = true;
};

struct Lineage {
  /// For each old operator, its new number if it stays.
  std::vector<std::optional<std::size_t>> places;
  /// For each written operator, the old ones whose work it does, the foremost first.
  std::vector<std::vector<std::size_t>> origins;
};

/// A replacement keeps the tensor of the result that it replaces, so it stands for the operators that led up
/// to that tensor and are gone.
class LineageTracer {
 public:
  LineageTracer(const Table& subgraph, std::span<const WrittenOperator> written)
      : old_(subgraph.tables("operators")),
        written_(written),
        producers_(subgraph.tables("tensors").size()),
        is_taken_(old_.size()) {
    for (std::size_t i = 0; i < old_.size(); ++i) {
      for (const Bits output : old_[i].scalars("outputs")) {
        if (output != no_tensor) producers_[static_cast<std::size_t>(output)] = i;
      }
    }
  }

  Lineage trace() && {
    lineage_.places.resize(old_.size());
    lineage_.origins.resize(written_.size());
    for (std::size_t i = 0; i < written_.size(); ++i) {
      if (const auto own = written_[i].source_index) {
        lineage_.places[*own] = i;
        lineage_.origins[i] = {*own};
        is_taken_[*own] = true;
      }
    }
    for (std::size_t i = 0; i < written_.size(); ++i) {
      if (written_[i].is_rewritten) take_over(written_[i].table.scalars("outputs"), lineage_.origins[i]);
    }
    follow_users();
    return std::move(lineage_);
  }

 private:
  std::optional<std::size_t> producer_of(Bits tensor) const {
    return tensor >= 0 && tensor < std::ssize(producers_) ? producers_[static_cast<std::size_t>(tensor)]
                                                          : std::nullopt;
  }

  void take_over(std::vector<Bits> tensors, std::vector<std::size_t>& origins) {
    while (!tensors.empty()) {
      const auto producer = producer_of(tensors.back());
      tensors.pop_back();
      // An activation that is parted from its operator shares that origin.
      if (!producer || (is_taken_[*producer] && !origins.empty())) continue;
      origins.push_back(*producer);
      if (is_taken_[*producer]) continue;
      is_taken_[*producer] = true;
      for (const Bits input : old_[*producer].scalars("inputs")) tensors.push_back(input);
    }
  }

  /// An operator with a new result is a step towards one that uses it.
  void follow_users() {
    std::unordered_map<Bits, std::size_t> user_origins;
    for (std::size_t i = written_.size(); i-- > 0;) {
      std::vector<std::size_t>& origins = lineage_.origins[i];
      for (const Bits output : written_[i].table.scalars("outputs")) {
        if (origins.empty() && user_origins.contains(output)) origins = {user_origins[output]};
      }
      if (origins.empty()) continue;
      for (const Bits input : written_[i].table.scalars("inputs")) user_origins[input] = origins.front();
    }
  }

  std::span<const Table> old_;
  std::span<const WrittenOperator> written_;
  /// By old tensor.
  std::vector<std::optional<std::size_t>> producers_;
  std::vector<bool> is_taken_;
  Lineage lineage_;
};

}  // namespace graft::tflite::detail
