// A program that compiles heap.cpp has an operator new that counts, and that fails on request.
#pragma once

#include <atomic>
#include <cstdint>

namespace mvfield::test {

inline std::atomic<std::uint64_t> allocations = 0;
/// The value of `allocations` at which one throws. 0 means none.
inline std::atomic<std::uint64_t> failing_allocation = 0;

}  // namespace mvfield::test
