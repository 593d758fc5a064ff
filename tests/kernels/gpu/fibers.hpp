// Runs the threads of a workgroup on the host, a fiber for each.
#pragma once

#include <cstdint>
#include <functional>

namespace mvfield::test {

/// A thread runs until it has to wait, and a wave until it reaches the workgroup's barrier. A
/// missing barrier shows in one of the two orders.
enum class Order : std::uint8_t { ascending, descending };

struct Workgroup {
  int threads = 0;
  int wave = 32;
  Order order = Order::ascending;
  int x = 0;
  int y = 0;
  int z = 0;
};

/// Throws std::logic_error if the threads of a wave, or the waves, part ways at a barrier.
void run_workgroup(const Workgroup& workgroup, const std::function<void()>& body);

/// For the body to call.
namespace fiber {

const Workgroup& workgroup();
int thread();
void sync_group();
/// Waits for the whole wave, and returns each lane's value. They are valid until the next call.
const std::uint64_t* exchange(std::uint64_t value);

}  // namespace fiber
}  // namespace mvfield::test
