// The kernels that work on the caller's whole planes. Each is over in a small part of the time that
// decoding a frame takes, so they are plain, and take any depth and layout.
#pragma once

#include "kernels/gpu/device/planes.hpp"
#include "kernels/gpu/picture_launches.hpp"

namespace mvfield::kernels::gpu {

/// The place of a thread in a plane that workgroups tile.
template <class Isa>
struct Place {
  int x = Isa::group_x() * kFillColumns + Isa::thread() % kFillColumns;
  int y = Isa::group_y() * kFillRows + Isa::thread() / kFillColumns;

  MVFIELD_DEVICE bool lies_in(Size size) const { return x < size.width && y < size.height; }
};

MVFIELD_DEVICE void store_sample(const Component& to, int x, int y, int sample) {
  Byte* const at = const_cast<Byte*>(to.row(y)) + std::ptrdiff_t{x} * to.step * to.bytes;
  if (to.bytes == 1) *at = static_cast<Byte>(sample);
  if (to.bytes == 2) *reinterpret_cast<Deep*>(at) = static_cast<Deep>(sample << to.shift);
}

template <class Isa>
struct Unpack {
  using Launch = PlaneCopy;
  using Shared = Nothing;

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& /*shared*/) {
    const Place<Isa> place;
    const Component& from = launch.from;
    if (!place.lies_in(from.size)) return;
    const Component to{launch.to, std::ptrdiff_t{from.size.width} * from.bytes, {}, from.bytes};
    store_sample(to, place.x, place.y, from(place.x, place.y));
  }
};

/// A lane of the digest is one long chain. So all threads fetch words, and only four mix them.
template <class Isa>
struct TakeDigest {
  using Launch = DigestLaunch;
  struct Shared {
    Wide words[kGroupThreads];
  };

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& shared) {
    Wide state = Digest::start(Isa::thread());
    MVFIELD_KEEP_LOOP
    for (const Component& plane : launch.inputs[Isa::group_x()].planes) {
      for (int y = 0; y < plane.size.height; ++y) {
        for (int x = 0; x < plane.row_bytes(); x += sizeof shared.words) {
          state = stirred(state, plane.row(y) + x, plane.row_bytes() - x, shared);
        }
      }
    }
    shared.words[Isa::thread()] = state;
    Isa::sync_group();
    if (Isa::thread() == 0) launch.digests[Isa::group_x()] = Digest::result(shared.words);
  }

 private:
  MVFIELD_DEVICE static Wide stirred(Wide state, const Byte* bytes, int count, Shared& shared) {
    const int thread = Isa::thread();
    Wide word = 0;
    MVFIELD_UNROLL
    for (int i = 0; i < 8; ++i) {
      if (8 * thread + i < count) word |= Wide{bytes[8 * thread + i]} << 8 * i;
    }
    shared.words[thread] = word;
    Isa::sync_group();
    const int rounds = search::divide_up(count, Digest::kRoundBytes);
    const int end =
        thread < Digest::kLanes ? search::least(rounds * Digest::kLanes, kGroupThreads) : 0;
    for (int i = thread; i < end; i += Digest::kLanes) state = Digest::mix(state, shared.words[i]);
    Isa::sync_group();
    return state;
  }
};

template <class Isa>
struct SquaredError {
  using Launch = ErrorLaunch;
  using Shared = Nothing;

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& /*shared*/) {
    const int y = Isa::group_x();
    Wide sum = 0;
    for (int x = Isa::lane(); x < launch.first.size.width; x += Isa::kWave) {
      const Wide distance = search::magnitude(launch.first(x, y) - launch.second(x, y));
      sum += distance * distance;
    }
    sum = Wave<Isa>::sum(sum);
    if (Isa::lane() == 0) launch.rows[y] = sum;
  }
};

template <class Isa>
struct SumSquares {
  using Launch = SquaresLaunch;
  using Shared = Nothing;

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& /*shared*/) {
    const Place<Isa> place;
    if (!place.lies_in(launch.squares)) return;
    const Component plane = launch.planes[Isa::group_z()];
    Word sum = 0;
    for (int y = place.y * launch.side; y < (place.y + 1) * launch.side; ++y) {
      for (int x = 0; x < launch.side; ++x) sum += plane(place.x * launch.side + x, y);
    }
    const std::ptrdiff_t row = Isa::group_z() * launch.squares.height + place.y;
    launch.sums[row * launch.squares.width + place.x] = sum;
  }
};

/// A thread blends one sample from the blocks that cover it, which are two each way at most.
template <class Isa>
struct Compensate {
  using Launch = CompensateLaunch;
  using Shared = Nothing;

  MVFIELD_DEVICE static void run(const Launch& launch, Shared& /*shared*/) {
    const Place<Isa> place;
    const Compensation& what = launch.what;
    if (!place.lies_in(what.to.size)) return;
    const Grid& grid = what.grid;
    // A chroma sample goes with its top-left luma sample.
    const int x = place.x << (what.is_chroma ? what.rules.chroma_shift_x : 0);
    const int y = place.y << (what.is_chroma ? what.rules.chroma_shift_y : 0);
    int sum = 0;
    bool covered = false;
    MVFIELD_KEEP_LOOP
    for (int corner = 0; corner < 4; ++corner) {
      const int column = x / grid.step.width - grid.first_column - corner % 2;
      const int row = y / grid.step.height - grid.first_row - corner / 2;
      if (column < 0 || row < 0 || column >= grid.columns || row >= grid.rows) continue;
      const Rect area = grid.area(column, row);
      if (x >= area.x + area.width || y >= area.y + area.height) continue;
      covered = true;
      sum += predicted(launch, place, row * grid.columns + column) *
             overlap_share(x - area.x, grid.block.width, grid.step.width, column, grid.columns) *
             overlap_share(y - area.y, grid.block.height, grid.step.height, row, grid.rows);
    }
    if (covered) store_sample(what.to, place.x, place.y, (sum + 2048) >> 12);
  }

 private:
  MVFIELD_DEVICE static int predicted(const Launch& launch, const Place<Isa>& place, int block) {
    const Compensation& what = launch.what;
    const search::Rules& rules = what.rules;
    const search::Outside outside =
        what.is_chroma ? search::chroma_outside(rules) : search::luma_outside(rules);
    int sum = 0;
    MVFIELD_KEEP_LOOP
    for (int side = 0; side < what.sides; ++side) {
      const Component& plane = what.references[side];
      const auto at = [&](int x, int y) {
        return search::extended_sample(plane, plane.size, outside, x, y);
      };
      const Vector v = launch.vectors[side * what.grid.count() + block];
      sum += what.is_chroma
                 ? search::chroma_sample(rules, at, place.x, place.y, v)
                 : search::weighted(search::luma_sample(rules, at, what.block, place.x, place.y, v),
                                    what.weights[side], rules.peak());
    }
    return what.sides == 2 ? search::average(sum, 0) : sum;
  }
};

}  // namespace mvfield::kernels::gpu
