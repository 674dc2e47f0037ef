#pragma once

// DFT and STFT of f32, by Stockham's method. Each lane of a vector transforms a line of its own.

#include <algorithm>
#include <bit>
#include <cmath>
#include <graft/eval/detail/fourier.hpp>
#include <graft/ops/spectrum.hpp>
#include <graft/runtime/detail/routine.hpp>
#include <graft/runtime/detail/routines/dispatch.hpp>

namespace graft::detail::fast {

/// Lines of real or complex numbers, which come in groups. Distances count numbers.
struct SignalLines {
  Index length, parts, group_size, group_distance, line_distance, step;

  Index first_float(Index line) const {
    return (line / group_size * group_distance + line % group_size * line_distance) * parts;
  }
};

struct FourierPlan {
  Index length;
  SignalLines from, to;
  bool is_inverse = false;
  /// Whether the input is one side of a spectrum of reals.
  bool lacks_mirror = false;
  /// This share of the first bin is added to each real part.
  float trace = 0;
  /// Their product is the length.
  Extents radices = {};
  /// The real and imaginary parts of each root of unity.
  std::vector<float> roots = {};
};

struct FourierJob {
  const FourierPlan* plan;
  Range lines;
  const float* from;
  /// May be null.
  const float* window;
  float* to;
  /// Four vectors for each element of a line.
  float* scratch;
};

template <class Isa>
class FourierKernel {
 public:
  GRAFT_INLINE static void compute(const FourierJob job) {
    const FourierPlan& plan = *job.plan;
    for (Index first = job.lines.begin; first < job.lines.end; first += V::lanes) {
      float *from = job.scratch, *to = from + plan.length * number_size;
      read(job, job.lines.piece(first, V::lanes), from);
      Index done = 1;
      for (const Index radix : plan.radices) {
        pass(plan, radix, done, from, to);
        std::swap(from, to);
        done *= radix;
      }
      write(job, job.lines.piece(first, V::lanes), from);
    }
  }

 private:
  using V = Floats<Isa>;
  static constexpr Index number_size = 2 * V::lanes;

  struct Number {
    V real, imaginary;

    GRAFT_INLINE static Number load(const float* from) { return {V::load(from), V::load(from + V::lanes)}; }
    GRAFT_INLINE void store(float* to) const {
      real.store(to);
      imaginary.store(to + V::lanes);
    }
    GRAFT_INLINE Number operator+(const Number& y) const { return {real + y.real, imaginary + y.imaginary}; }
    GRAFT_INLINE Number operator-(const Number& y) const { return {real - y.real, imaginary - y.imaginary}; }
    GRAFT_INLINE Number turned(const float* roots, Index index) const {
      const V cosine = roots[2 * index], sine = roots[2 * index + 1];
      return {real * cosine - imaginary * sine, multiply_add(real, sine, imaginary * cosine)};
    }
  };

  /// The inverse is the conjugate of the conjugate's transform.
  GRAFT_INLINE static void read(const FourierJob& job, Range lines, float* numbers) {
    const FourierPlan& plan = *job.plan;
    const Index given = std::min(plan.from.length, plan.length), step = plan.from.step * plan.from.parts;
    std::fill_n(numbers, plan.length * number_size, 0.0F);
    for (Index lane = 0; lane < lines.size(); ++lane) {
      for (Index part = 0; part < plan.from.parts; ++part) {
        const float* from = job.from + plan.from.first_float(lines.begin + lane) + part;
        float* to = numbers + part * V::lanes + lane;
        for (Index i = 0; i < given; ++i) to[i * number_size] = from[i * step];
      }
    }
    for (Index i = 0; i < given; ++i) {
      const Number x = Number::load(numbers + i * number_size);
      const float weight = job.window != nullptr ? job.window[i] : 1;
      Number{x.real * weight, x.imaginary * (plan.is_inverse ? -weight : weight)}.store(numbers +
                                                                                        i * number_size);
    }
    for (Index i = 1; plan.lacks_mirror && 2 * i < plan.length; ++i) {
      const Number x = Number::load(numbers + i * number_size);
      Number{x.real, x.imaginary * -1}.store(numbers + (plan.length - i) * number_size);
    }
  }

  GRAFT_INLINE static void write(const FourierJob& job, Range lines, const float* numbers) {
    const FourierPlan& plan = *job.plan;
    const Index kept = plan.to.length, step = plan.to.step * plan.to.parts;
    for (Index lane = 0; lane < lines.size(); ++lane) {
      for (Index part = 0; part < plan.to.parts; ++part) {
        const float factor =
            plan.is_inverse ? (part == 0 ? 1.0F : -1.0F) / static_cast<float>(plan.length) : 1;
        const float* from = numbers + part * V::lanes + lane;
        float* to = job.to + plan.to.first_float(lines.begin + lane) + part;
        const float trace = part == 0 && plan.trace != 0 ? plan.trace * from[0] : 0;
        for (Index i = 0; i < kept; ++i) to[i * step] = from[i * number_size] * factor + trace;
      }
    }
  }

  /// Turns `done` interleaved transforms into `radix` times as many shorter ones.
  GRAFT_INLINE static void pass(const FourierPlan& plan, Index radix, Index done, const float* from,
                                float* to) {
    const Index length = plan.length, apart = length / radix, spread = done * number_size;
    const float* roots = plan.roots.data();
    for (Index turn = 0; turn < apart; turn += done) {
      for (Index i = 0; i < done; ++i) {
        const float* x = from + (turn + i) * number_size;
        float* y = to + (turn * radix + i) * number_size;
        if (radix == 4) {
          four_points(x, apart * number_size, roots, turn, y, spread);
          continue;
        }
        for (Index bin = 0; bin < radix; ++bin) {
          Number sum = Number::load(x);
          for (Index term = 1, root = 0; term < radix; ++term) {
            root += bin * apart;
            if (root >= length) root -= length;
            sum = sum + Number::load(x + term * apart * number_size).turned(roots, root);
          }
          sum.turned(roots, bin * turn).store(y + bin * spread);
        }
      }
    }
  }

  GRAFT_INLINE static void four_points(const float* x, Index apart, const float* roots, Index turn, float* y,
                                       Index spread) {
    const Number a = Number::load(x), b = Number::load(x + apart), c = Number::load(x + 2 * apart),
                 d = Number::load(x + 3 * apart);
    const Number even = a + c, odd = b + d, across = a - c;
    const Number sideways{b.imaginary - d.imaginary, d.real - b.real};
    (even + odd).store(y);
    (across + sideways).turned(roots, turn).store(y + spread);
    (even - odd).turned(roots, 2 * turn).store(y + 2 * spread);
    (across - sideways).turned(roots, 3 * turn).store(y + 3 * spread);
  }
};

/// Long lines would need much scratch, and a large prime factor many steps: those are left to the evaluators.
inline MaybeRoutine prepare_fourier(const Request& request, FourierPlan plan, bool has_window) {
  constexpr Index longest = 1 << 14, largest_radix = 61;
  if (!request[0].is_f32() || plan.length < 1 || plan.length > longest) return {};
  for (Index left = plan.length, radix = 2; left > 1; left /= plan.radices.back()) {
    while (left % radix != 0) ++radix;
    if (radix > largest_radix) return {};
    plan.radices.push_back(left % 4 == 0 ? 4 : radix);
  }
  // With odd radices first and exact zeros in the roots, real bins stay real, and their phase is not noise.
  std::reverse(plan.radices.begin(), plan.radices.end());
  for (Index i = 0; i < plan.length; ++i) {
    const auto root =
        detail::eval::Complex::turned_by(static_cast<double>(i) / static_cast<double>(plan.length));
    for (const double part : {root.real, root.imaginary})
      plan.roots.push_back(std::abs(part) < 1e-12 ? 0 : static_cast<float>(part));
  }
  const Index lines = request.result().size() / (plan.to.length * plan.to.parts);
  const Index tasks =
      request.machine.tasks_for(times(lines, plan.length, 8), divide_up(lines, widest_vector));
  const Index room = 4 * plan.length * widest_vector;
  const auto run = [=, kernel = kernel_for<FourierKernel, FourierJob>(request.machine)](const Frame& frame) {
    const auto work = [&](Range share, Index task) {
      kernel({&plan, share, frame.operand(0), has_window ? frame.operand(2) : nullptr, frame.result(),
              frame.scratch_floats(task * room)});
    };
    frame.split(lines, tasks, work, widest_vector);
  };
  return Routine{request.machine.kernel_name("fourier"), run, tasks * room * float_size};
}

inline MaybeRoutine prepare(const op::DFT& op, const Request& request) {
  if ((request[1] && !request[1].constant) || (request[2] && !request[2].constant)) return {};
  const Extents &from = request[0].extents, &to = request.result().extents;
  const std::size_t axis = normalize_axis(request[2] ? request[2].constant.at<Index>(0) : -2, from.size());
  const Index inner = product_of(std::span(from).subspan(axis + 1)) / from.back();
  const auto lines_of = [&](const Extents& sizes) {
    return SignalLines{sizes[axis], sizes.back(), inner, sizes[axis] * inner, 1, inner};
  };
  const Index length = request[1] ? request[1].constant.at<Index>(0) : (op.inverse ? to : from)[axis];
  return prepare_fourier(
      request, {length, lines_of(from), lines_of(to), op.inverse, op.inverse && op.onesided}, false);
}

inline MaybeRoutine prepare(const op::STFT& /*op*/, const Request& request) {
  const Value& window = request[2];
  if (!request[1].constant || (window && !window.is_f32()) || (request[3] && !request[3].constant)) return {};
  const Extents& signal = request[0].extents;
  const Index length = request[3] ? request[3].constant.at<Index>(0) : window ? window.size() : signal[1];
  const Index frames = request.result().extents[1], bins = request.result().extents[2];
  const SignalLines from{length,    signal.size() == 3 ? signal[2] : 1, frames,
                         signal[1], request[1].constant.at<Index>(0),   1};
  FourierPlan plan{length, from, {bins, 2, 1, bins, 0, 1}};
  // At these lengths ONNX Runtime's bins never cancel exactly, and a vocoder's Atan(imaginary / real) relies
  // on it.
  if (!std::has_single_bit(static_cast<std::uint64_t>(length))) plan.trace = 0x1p-40F;
  return prepare_fourier(request, std::move(plan), static_cast<bool>(window));
}

}  // namespace graft::detail::fast
