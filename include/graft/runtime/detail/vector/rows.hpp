#pragma once

// Kernels that work along rows of any length.

#include <algorithm>
#include <cmath>
#include <graft/runtime/detail/vector/jobs.hpp>
#include <graft/runtime/detail/vector/math.hpp>
#include <graft/runtime/detail/vector/twice.hpp>

namespace graft::detail::fast {

/// Each pass goes over a few short rows, so that one row's sum or maximum need not be waited for.
template <class Isa>
class SoftmaxKernel {
 public:
  GRAFT_INLINE static void compute(const SoftmaxJob job) {
    const Index rows_at_once = job.length <= 256 ? most_rows : 1;
    for (Index first = 0; first < job.rows; first += rows_at_once) {
      const Index rows = std::min(rows_at_once, job.rows - first);
      float numbers[most_rows];
      for (Index i = 0; i < rows; ++i) numbers[i] = write_scores(job, first + i);
      for (Index i = 0; i < rows; ++i)
        numbers[i] = exponentiate(job.to + (first + i) * job.stride, job.length, numbers[i]);
      for (Index i = 0; i < rows; ++i) {
        float* row = job.to + (first + i) * job.stride;
        const float factor = numbers[i] == 0 && job.allows_empty ? 0 : 1 / numbers[i];
        if (job.factors != nullptr) job.factors[first + i] = factor;
        for (Index at = 0; job.factors == nullptr && at < job.length; at += V::lanes)
          (V::load(row + at, job.length - at) * factor).store(row + at, job.length - at);
      }
    }
  }

 private:
  using V = Floats<Isa>;
  static constexpr Index most_rows = 8;

  /// Returns the largest, which is above minus infinity.
  GRAFT_INLINE static float write_scores(const SoftmaxJob& job, Index row) {
    using Wide = Twice<V>;
    const float* from = job.from + row * job.stride;
    const float* mask = job.mask != nullptr ? job.mask + row * job.mask_stride : nullptr;
    float* to = job.to + row * job.stride;
    Wide both = std::numeric_limits<float>::lowest();
    Index at = 0;
    for (; at + Wide::lanes <= job.length; at += Wide::lanes) {
      const Wide score =
          multiply_add(Wide::load(from + at), job.scale, mask != nullptr ? Wide::load(mask + at) : Wide(0));
      score.store(to + at);
      both = at_least(both, score);
    }
    V largest = at_least(both.a, both.b);
    for (; at < job.length; at += V::lanes) {
      const Index left = job.length - at;
      const V score = multiply_add(V::load(from + at, left, -infinity), job.scale,
                                   mask != nullptr ? V::load(mask + at, left) : V(0));
      score.store(to + at, left);
      largest = at_least(largest, score);
    }
    float lanes[V::lanes];
    largest.store(lanes);
    GRAFT_UNROLLED for (Index i = V::lanes - 1; i > 0; --i) lanes[i / 2] = std::max(lanes[i / 2], lanes[i]);
    return lanes[0];
  }

  template <class X>
  GRAFT_INLINE static X power_of(const X& score, float largest) {
    const PowerOfTwo<X> parts(at_least((score - largest) * log2_e, -127));
    return multiply_add(parts.whole, parts.fraction, parts.whole);
  }

  /// Returns the sum.
  GRAFT_INLINE static float exponentiate(float* row, Index length, float largest) {
    using Wide = Twice<Twice<V>>;
    V sum = 0;
    Index at = 0;
    for (; at + Wide::lanes <= length; at += Wide::lanes) {
      const Wide power = power_of(Wide::load(row + at), largest);
      power.store(row + at);
      sum = sum + ((power.a.a + power.a.b) + (power.b.a + power.b.b));
    }
    for (; at < length; at += V::lanes) {
      const V power = power_of(V::load(row + at, length - at, -infinity), largest);
      power.store(row + at, length - at);
      sum = sum + power;
    }
    return sum.total();
  }
};

/// The sum of `x - centre`, or of its squares.
template <class V, bool Squares>
GRAFT_INLINE float sum_around(const float* x, Index length, float center) {
  V sums[4]{0, 0, 0, 0};
  Index at = 0;
  for (; at + 4 * V::lanes <= length; at += 4 * V::lanes) {
    GRAFT_UNROLLED for (int i = 0; i < 4; ++i) {
      const V value = V::load(x + at + i * V::lanes);
      sums[i] = Squares ? multiply_add(value - center, value - center, sums[i]) : sums[i] + value;
    }
  }
  for (; at < length; at += V::lanes) {
    const V value = V::load(x + at, length - at, center) - center;
    sums[0] = Squares ? multiply_add(value, value, sums[0]) : sums[0] + value;
  }
  return ((sums[0] + sums[1]) + (sums[2] + sums[3])).total();
}

template <class Isa>
struct NormalizeKernel {
  using V = Floats<Isa>;

  GRAFT_INLINE static void compute(const NormalizeJob job) {
    const Index rows_at_once = job.length <= 1024 ? 4 : 1;
    const auto count = static_cast<float>(job.length);
    for (Index first = 0; first < job.rows; first += rows_at_once) {
      const Index rows = std::min(rows_at_once, job.rows - first);
      const float* from = job.from + first * job.length;
      float means[4]{};
      float factors[4];
      for (Index i = 0; job.subtracts_mean && i < rows; ++i)
        means[i] = sum_around<V, false>(from + i * job.length, job.length, 0) / count;
      for (Index i = 0; i < rows; ++i) {
        const float variance = sum_around<V, true>(from + i * job.length, job.length, means[i]) / count;
        factors[i] = 1 / std::sqrt(variance + job.epsilon);
      }
      for (Index i = 0; i < rows; ++i) write_row(job, (first + i) * job.length, means[i], factors[i]);
    }
  }

  GRAFT_INLINE static void write_row(const NormalizeJob& job, Index start, float mean, float factor) {
    for (Index at = 0; at < job.length; at += V::lanes) {
      const Index left = job.length - at;
      V value = (V::load(job.from + start + at, left) - mean) * factor;
      if (job.scale != nullptr) value = value * V::load(job.scale + at, left);
      if (job.bias != nullptr) value = value + V::load(job.bias + at, left);
      value.store(job.to + start + at, left);
    }
  }
};

template <class Isa>
struct SumKernel {
  using V = Floats<Isa>;

  GRAFT_INLINE static void compute(const SumJob job) {
    if (job.stride == 1) {
      for (Index i = 0; i < job.columns; ++i)
        job.to[i] = sum_around<V, false>(job.from + i * job.rows, job.rows, 0) * job.factor;
      return;
    }
    // A band of rows stays in the cache while it is summed a vector at a time.
    constexpr Index band = 16;
    for (Index first = 0; first < job.rows; first += band) {
      const Index end = std::min(first + band, job.rows);
      for (Index at = 0; at < job.columns; at += V::lanes) {
        const Index left = job.columns - at;
        V sum = 0;
        for (Index row = first; row < end; ++row) sum = sum + V::load(job.from + row * job.stride + at, left);
        if (first > 0) sum = sum + V::load(job.to + at, left);
        (sum * (end == job.rows ? job.factor : 1)).store(job.to + at, left);
      }
    }
  }
};

/// The rows of `b` come from memory, once.
template <class Isa>
struct DotsKernel {
  using V = Floats<Isa>;
  static constexpr Index at_once = 4;

  GRAFT_INLINE static void compute(const DotsJob job) {
    const Index depth = job.a.columns, last = job.b.rows - 1;
    for (Index first = 0; first <= last; first += at_once) {
      Index places[at_once];
      GRAFT_UNROLLED for (int i = 0; i < at_once; ++i) places[i] = std::min(first + i, last);
      for (Index i = first + 2 * at_once; i <= std::min(first + 3 * at_once - 1, last); ++i) {
        for (Index at = 0; at < depth; at += widest_vector)
          __builtin_prefetch(job.b.data + i * job.b.row_stride + at);
      }
      for (Index row = 0; row < job.a.rows; ++row) {
        V sums[at_once]{0, 0, 0, 0};
        for (Index at = 0; at < depth; at += V::lanes) {
          const V x = V::load(job.a.data + row * job.a.row_stride + at, depth - at);
          GRAFT_UNROLLED for (int i = 0; i < at_once; ++i) sums[i] =
              multiply_add(x, V::load(job.b.data + places[i] * job.b.row_stride + at, depth - at), sums[i]);
        }
        GRAFT_UNROLLED for (int i = 0; i < at_once; ++i) job.to.data[row * job.to.row_stride + places[i]] =
            sums[i].total();
      }
    }
  }
};

template <class Isa>
struct RotateKernel {
  using V = Floats<Isa>;

  GRAFT_INLINE static void compute(const RotateJob job) {
    for (Index head = 0; head < job.heads; ++head) {
      const float* from = job.from + head * job.head_size;
      float* to = job.to + head * job.head_size;
      for (Index at = 0; at < job.pairs; at += V::lanes) {
        const Index left = job.pairs - at;
        const V cosine = V::load(job.cosines + at, left), sine = V::load(job.sines + at, left);
        const V first = V::load(from + at, left), second = V::load(from + job.pairs + at, left);
        (cosine * first - sine * second).store(to + at, left);
        (sine * first + cosine * second).store(to + job.pairs + at, left);
      }
      for (Index at = 2 * job.pairs; at < job.head_size; ++at) to[at] = from[at];
    }
  }
};

template <class Isa>
struct BlendKernel {
  using V = Floats<Isa>;

  GRAFT_INLINE static void compute(const BlendJob job) {
    for (Index at = 0; at < job.count; at += V::lanes) {
      const Index left = job.count - at;
      const V first = V::load(job.first + at, left) * (1 - job.share_of_second);
      multiply_add(V::load(job.second + at, left), job.share_of_second, first).store(job.to + at, left);
    }
  }
};

template <class Isa>
struct RoundKernel {
  GRAFT_INLINE static void compute(const RoundJob job) {
    for (Index row = 0; row < job.rows; ++row) {
      const float* const from = job.from + row * job.from_stride;
      BFloat16* const to = job.to + row * job.to_stride;
      Index at = 0;
      for (; at + Isa::lanes <= job.columns; at += Isa::lanes)
        gemm::detail::store_floats_as<Isa>(to + at, Floats<Isa>::load(from + at).vector);
      for (; at < job.columns; ++at) to[at] = BFloat16(from[at]);
    }
  }
};

/// An LSTM, or a GRU whose reset gate acts after the recurrent weights.
template <class Isa, bool IsLstm>
struct CellKernel {
  using V = Floats<Isa>;

  GRAFT_INLINE static void compute(const CellJob job) {
    for (Index at = 0; at < job.size; at += V::lanes) {
      const Index left = job.size - at;
      const V first = sigmoid(gate(job, 0, at)), second = sigmoid(gate(job, 1, at));
      if constexpr (IsLstm) {
        const V kept = sigmoid(gate(job, 2, at)) * V::load(job.cell + at, left);
        const V cell = multiply_add(first, hyperbolic_tangent(gate(job, 3, at)), kept);
        cell.store(job.cell + at, left);
        (second * hyperbolic_tangent(cell)).store(job.hidden + at, left);
      } else {
        const Index last = 2 * job.size + at;
        const V fresh = hyperbolic_tangent(
            multiply_add(second, V::load(job.recurrent + last, left), V::load(job.inputs + last, left)));
        multiply_add(first, V::load(job.hidden + at, left) - fresh, fresh).store(job.hidden + at, left);
      }
    }
  }

  GRAFT_INLINE static V gate(const CellJob& job, Index index, Index at) {
    const Index place = index * job.size + at;
    return V::load(job.inputs + place, job.size - at) + V::load(job.recurrent + place, job.size - at);
  }
};

}  // namespace graft::detail::fast
