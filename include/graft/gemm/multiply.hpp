#pragma once

#include <graft/gemm/engine.hpp>

namespace graft::gemm {

/// C = A * B on the calling thread, with the built-in tables. See `Engine::multiply`.
template <class T>
Choice multiply(const typename Engine<T>::A& a, const typename Engine<T>::B& b, const Matrix<T>& c,
                const EpilogueOf<T>& epilogue = {}) {
  static const Engine<T> engine;
  return engine.multiply(a, b, c, epilogue);
}

/// The same with a table from `mlgo::compile`, of which only the tiles that it names are instantiated.
template <auto Table, class T>
Choice multiply(const typename Engine<T>::A& a, const typename Engine<T>::B& b, const Matrix<T>& c,
                const EpilogueOf<T>& epilogue = {}) {
  static const Engine<T> engine(Table);
  return engine.multiply(a, b, c, epilogue);
}

}  // namespace graft::gemm
