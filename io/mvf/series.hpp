// Packs a series of small signed numbers. A general compressor would not do: its output changes
// between its releases, and parts made on any machines must join to the bytes of a single run.
#pragma once

#include <cstdint>
#include <span>

#include "io/mvf/bits.hpp"

namespace mvfield::io::mvf {

/// The numbers are in two's complement. Without `runs`, each takes a bit or more.
void put_series(BitWriter& bits, std::span<const std::uint64_t> numbers, bool runs);
/// `numbers` must hold zeros.
void get_series(BitReader& bits, std::span<std::uint64_t> numbers);

}  // namespace mvfield::io::mvf
