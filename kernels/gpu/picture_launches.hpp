// What the host tells the kernels that work on the caller's whole planes.
#pragma once

#include "kernels/blend.hpp"
#include "kernels/gpu/launches.hpp"

namespace mvfield::kernels::gpu {

/// A workgroup takes a picture.
struct DigestLaunch {
  static constexpr int kCapacity = 16;

  Digest::Input inputs[kCapacity];
  std::uint32_t* digests;
};

/// A wave takes a row.
struct ErrorLaunch {
  Component first;
  Component second;
  std::uint64_t* rows;
};

/// A thread takes a square.
struct SquaresLaunch {
  static constexpr int kCapacity = 64;

  Component planes[kCapacity];
  int side;
  Size squares;
  std::uint32_t* sums;
};

struct CompensateLaunch {
  Compensation what;
  const Vector* vectors;
};

/// A workgroup of the temporal filter has a square of cells, and finishes all but its border.
inline constexpr int kBlendCells = 16;
inline constexpr int kBlendedSide = (kBlendCells - 2) * kTileStep;
static_assert(kBlendCells * kBlendCells == kGroupThreads);

inline constexpr int kProbesInAGroup = kGroupThreads / 4;

struct ProbeLaunch {
  Probing what;
  NoiseProbe* probes;
};

}  // namespace mvfield::kernels::gpu
