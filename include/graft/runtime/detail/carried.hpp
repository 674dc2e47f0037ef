#pragma once

// The values of a State, as a run sees them.

#include <graft/runtime/detail/carried_value.hpp>
#include <graft/runtime/detail/state_links.hpp>
#include <optional>

namespace graft::detail::fast {

class Carried {
 public:
  /// What a run is to make of a value.
  struct Next {
    ElementType type;
    const Extents& extents;
    Index size;
    /// The input that it can be written over, if that has room.
    std::optional<Index> extended_input;
    /// Where that happens, if not on the host.
    const runtime::DeviceMemory* device;
  };

  Carried(FuncGraph graph, std::span<const Feedback> links)
      : parameters_(graph.parameters()), outputs_(graph.outputs().to_vector()), is_carried_(outputs_.size()) {
    for (const Feedback& link : links) {
      entries_.push_back({link});
      is_carried_[link.output] = true;
    }
  }

  bool carries(std::size_t output) const { return is_carried_[output]; }

  /// The inputs with the state among them. They are good until the next call.
  std::span<const Tensor> arguments(std::span<const Tensor> inputs) {
    arguments_.resize(std::max(inputs.size(), parameters_.size()));
    std::fill(std::copy(inputs.begin(), inputs.end(), arguments_.begin()), arguments_.end(), Tensor());
    for (Entry& entry : entries_) {
      const Parameter parameter = parameters_[entry.link.input];
      Tensor& argument = arguments_[entry.link.input];
      if (argument) {
        eval::InputChecker().check(parameter, argument);
        if (entry.is_set) entry.displaced = std::exchange(entry.value, {});
        entry.value.assign(argument);
      } else if (!entry.is_set) {
        entry.value.assign(first_value(parameter, outputs_[entry.link.output], inputs));
      }
      argument = entry.value.view();
    }
    return arguments_;
  }

  /// Sets the places of the outputs that are carried, and the memory of the inputs that grow on a device.
  /// `next(output)` gives a Next. Returns the rows that caches have room for.
  Index make_room(const auto& next, std::span<std::byte*> places, std::span<void*> device_caches) {
    for (const Entry& entry : entries_) {
      const Next result = next(entry.link.output);
      if (grows_in_place(entry, result) && result.extents.end()[-2] >= cache_rows_)
        cache_rows_ = std::max(2 * result.extents.end()[-2], least_rows);
    }
    for (Entry& entry : entries_) {
      const Next result = next(entry.link.output);
      const bool grows = grows_in_place(entry, result);
      lay_out(entry, grows ? cache_rows_ : 0);
      if (grows && result.device != nullptr) {
        device_caches[entry.link.input] = entry.value.move_to(*result.device);
      } else {
        entry.value.move_home();
      }
      places[entry.link.output] = grows ? entry.value.data() : entry.value.next(result.size);
    }
    return cache_rows_;
  }

  /// After a run into those places.
  void advance(const auto& next) {
    for (Entry& entry : entries_) {
      const Next result = next(entry.link.output);
      if (grows_in_place(entry, result)) {
        entry.value.grow(result.extents, result.size);
      } else if (result.size > 0 || !entry.link.ignores_empty) {
        entry.value.advance(result.type, result.extents, result.size);
      }
    }
  }

  /// For a run on tensors.
  void make_dense() {
    for (Entry& entry : entries_) lay_out(entry, 0);
  }

  /// After such a run, whose outputs may be views of the values.
  void take(std::vector<Tensor>& outputs) {
    for (Tensor& output : outputs) {
      if (!output || output.owner() != nullptr) continue;
      const auto bytes =
          std::make_shared<std::vector<std::byte>>(output.bytes().begin(), output.bytes().end());
      output = Tensor::share(output.element_type(), output.extents(), *bytes, bytes);
    }
    for (Entry& entry : entries_) {
      const Tensor next = std::exchange(outputs[entry.link.output], {});
      if (next.size() > 0 || !entry.link.ignores_empty) entry.value.assign(next);
    }
  }

  /// After any run. One that has failed leaves what there was before its arguments.
  void finish(bool has_succeeded) {
    for (Entry& entry : entries_) {
      if (entry.displaced && !has_succeeded) entry.value = std::move(*entry.displaced);
      entry.displaced.reset();
      entry.is_set = entry.is_set || has_succeeded;
    }
  }

  Tensor value_of(std::string_view input) const {
    for (const Entry& entry : entries_) {
      if (parameters_[entry.link.input].name() == input) return entry.is_set ? entry.value.copy() : Tensor();
    }
    fail("the state has no input ", quote(input));
  }

  void reserve(Index rows) {
    if (rows > INT32_MAX) fail("a cache cannot have ", rows, " rows");
    cache_rows_ = std::max(cache_rows_, rows + 1);
  }

  void reset() {
    for (Entry& entry : entries_) entry.is_set = false;
  }

 private:
  static constexpr Index least_rows = 128;

  struct Entry {
    Feedback link;
    CarriedValue value = {};
    bool is_set = false;
    /// The value that a given input has replaced, until the run is over.
    std::optional<CarriedValue> displaced = {};
  };

  static bool grows_in_place(const Entry& entry, const Next& result) {
    return result.extended_input == static_cast<Index>(entry.link.input);
  }

  void lay_out(Entry& entry, Index rows) {
    if (entry.value.lay_out(rows)) arguments_[entry.link.input] = entry.value.view();
  }

  std::vector<Parameter> parameters_;
  std::vector<Node> outputs_;
  std::vector<bool> is_carried_;
  std::vector<Entry> entries_;
  std::vector<Tensor> arguments_;
  /// More than any cache has, so that it is never 0 where one grows.
  Index cache_rows_ = 0;
};

}  // namespace graft::detail::fast
