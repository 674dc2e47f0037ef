#pragma once

// Rules between a recurrent sequence and a TensorIterator around its cell.

#include <graft/passes/detail/iterator_to_sequence.hpp>
#include <graft/passes/detail/sequence_to_iterator.hpp>
#include <graft/rewrite.hpp>

namespace graft::passes {
namespace detail {

template <op::ov::RecurrentCell Cell>
struct SequenceToIterator {
  static constexpr auto pattern = call<op::ov::Sequence<Cell>>(any<"x">(is_float), rest<>);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const op::ov::Sequence<Cell>& sequence = *match.root();
    return SequenceUnroller::replace(view_of_cell(sequence.cell), sequence.cell, sequence.direction,
                                     rewriter);
  }
};

template <op::ov::RecurrentCell Cell>
struct IteratorToSequence {
  static constexpr auto pattern = call<op::ov::TensorIterator>(rest<>);

  static bool rewrite(const auto& match, Rewriter& rewriter) {
    const Call<Cell> cell = SequenceRoller::carried_cell(match.root()).template as<Cell>();
    if (!cell) return rewriter.decline("its first back edge is not from a cell of type ", short_name<Cell>);
    SequenceRoller roller(rewriter, cell, state_count(Cell::kind));
    return roller.fits() && roller.replace(op::ov::Sequence<Cell>{*cell, roller.direction()});
  }
};

}  // namespace detail

struct ConvertTensorIteratorToLSTMSequence;
struct ConvertTensorIteratorToGRUSequence;
struct ConvertTensorIteratorToRNNSequence;

struct ConvertLSTMSequenceToTensorIterator : detail::SequenceToIterator<op::ov::LSTMCell> {
  static constexpr Synopsis synopsis{"LSTMSequence of one direction", "TensorIterator around LSTMCell",
                                     Exactness::exact, "OpenVINO"};
  using Inverse = ConvertTensorIteratorToLSTMSequence;
};

struct ConvertGRUSequenceToTensorIterator : detail::SequenceToIterator<op::ov::GRUCell> {
  static constexpr Synopsis synopsis{"GRUSequence of one direction", "TensorIterator around GRUCell",
                                     Exactness::exact, "OpenVINO"};
  using Inverse = ConvertTensorIteratorToGRUSequence;
};

struct ConvertRNNSequenceToTensorIterator : detail::SequenceToIterator<op::ov::RNNCell> {
  static constexpr Synopsis synopsis{"RNNSequence of one direction", "TensorIterator around RNNCell",
                                     Exactness::exact, "OpenVINO"};
  using Inverse = ConvertTensorIteratorToRNNSequence;
};

struct ConvertTensorIteratorToLSTMSequence : detail::IteratorToSequence<op::ov::LSTMCell> {
  static constexpr Synopsis synopsis{"TensorIterator around LSTMCell", "LSTMSequence", Exactness::exact,
                                     "OpenVINO"};
  using Inverse = ConvertLSTMSequenceToTensorIterator;
};

struct ConvertTensorIteratorToGRUSequence : detail::IteratorToSequence<op::ov::GRUCell> {
  static constexpr Synopsis synopsis{"TensorIterator around GRUCell", "GRUSequence", Exactness::exact,
                                     "OpenVINO"};
  using Inverse = ConvertGRUSequenceToTensorIterator;
};

struct ConvertTensorIteratorToRNNSequence : detail::IteratorToSequence<op::ov::RNNCell> {
  static constexpr Synopsis synopsis{"TensorIterator around RNNCell", "RNNSequence", Exactness::exact,
                                     "OpenVINO"};
  using Inverse = ConvertRNNSequenceToTensorIterator;
};

}  // namespace graft::passes
