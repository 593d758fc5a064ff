// A test double of libamdhip64. The back end loads it as it would the real one. It checks its
// arguments, and hands the work to a Runtime of the test's.
#pragma once

#include <elf.h>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "kernels/gpu/runtime.hpp"

namespace mvfield::test {

struct FakeHip {
  /// One for each device, with its features.
  std::vector<std::string> targets;
  kernels::gpu::Runtime* worker = nullptr;
  int working_device = 0;  ///< The one on which everything must happen.
  int wave = 64;
  int release = 70'000'000;
  std::size_t most_bytes = 1 << 30;  ///< In one allocation.

  Elf64_Ehdr loaded{};  ///< Of the last module.
  int selected = 0;
  int calls = 0;
  int failing_call = -1;                    ///< Counted from 0.
  std::string failed;                       ///< The function that it was.
  std::map<const void*, std::string> live;  ///< What is not freed yet, and its kind.
  std::vector<std::string> misuses;
};

FakeHip& fake_hip();

}  // namespace mvfield::test
