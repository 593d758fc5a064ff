// What the host tells the kernels that work on the caller's whole planes.
#pragma once

#include "kernels/gpu/launches.hpp"
#include "kernels/planes.hpp"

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

}  // namespace mvfield::kernels::gpu
