#pragma once

#include <graft/runtime/detail/program.hpp>
#include <string>

namespace graft {

class Session;

/// Names an output of one run, and the input of the next run that it feeds.
struct StateLink {
  std::string output;
  std::string input;
};

/// What one sequence carries from run to run of a Session: caches, recurrent states and the file's variables.
/// `Session::state` makes one. A copy is a sequence of its own. Only one thread at a time may use a State.
///
/// A linked input starts from its default value, or as zeros. Its sizes come from its type, from the linked
/// output's type, and from axes of the same name in the other inputs. A sliding cache starts with the length
/// of its window. Any other dynamic axis starts at 0 if the model can lengthen it, and of two such axes the
/// first is taken to be the batch. If that does not settle the shape, the first run must be given the value.
class State {
 public:
  /// A copy of what the input of that name gets next, or no tensor before the first run.
  Tensor operator[](std::string_view input) const { return values_.value_of(input); }

  /// Makes room in the caches for that many tokens. Otherwise they move whenever their length has doubled.
  void reserve(std::int64_t tokens) { values_.reserve(tokens); }

  /// Starts a new sequence.
  void reset() { values_.reset(); }

 private:
  friend Session;

  State(std::shared_ptr<const detail::fast::Program> program, const detail::fast::StateLinks& links)
      : program_(std::move(program)), values_(program_->model().graph(), links.all()) {}

  std::shared_ptr<const detail::fast::Program> program_;
  detail::fast::Carried values_;
};

}  // namespace graft
