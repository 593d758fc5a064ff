#include "kernels/gpu/uploader.hpp"

#include <algorithm>
#include <cstring>

namespace mvfield::kernels::gpu {
namespace {

constexpr std::size_t kSlots = 4;
constexpr std::size_t kSlotBytes = 4 << 20;
/// Less than this is not worth waking a thread for.
constexpr std::size_t kThreadBytes = 128 << 10;

PlaneView from_row(PlaneView plane, int row) {
  return {static_cast<const std::byte*>(plane.data) + row * plane.stride, plane.stride};
}

void pack(std::byte* to, PlaneView from, std::size_t row_bytes, int rows) {
  if (from.stride == static_cast<std::ptrdiff_t>(row_bytes)) {
    std::memcpy(to, from.data, row_bytes * rows);
    return;
  }
  for (int y = 0; y < rows; ++y) std::memcpy(to + y * row_bytes, from_row(from, y).data, row_bytes);
}

}  // namespace

Uploader::Uploader(Runtime& runtime, Workers& workers)
    : runtime_(runtime), stream_(runtime), workers_(workers) {
  while (ring_.size() < kSlots) ring_.emplace_back(runtime);
}

bool Uploader::upload(std::byte* to, PlaneView from, std::size_t row_bytes, int rows,
                      Memory memory) {
  if (rows == 0) return false;
  if (memory == Memory::pinned && from.stride > 0) {
    const auto stride = static_cast<std::size_t>(from.stride);
    runtime_.copy(to, {from.data, row_bytes, static_cast<std::size_t>(rows), stride}, stream_);
    return true;
  }
  const int band = static_cast<int>(kSlotBytes / row_bytes);
  for (int y = 0; y < rows; y += band) {
    stage(to + y * row_bytes, from_row(from, y), row_bytes, std::min(band, rows - y));
  }
  return false;
}

void Uploader::stage(std::byte* to, PlaneView from, std::size_t row_bytes, int rows) {
  const std::lock_guard lock(mutex_);
  Slot& slot = ring_[next_++ % kSlots];
  runtime_.wait(slot.drained);
  const std::size_t bytes = row_bytes * rows;
  std::byte* pinned = slot.memory.reserve(bytes);
  const int grain = std::max(static_cast<int>(kThreadBytes / row_bytes), 1);
  const auto copy = [&](int first, int end) {
    pack(pinned + first * row_bytes, from_row(from, first), row_bytes, end - first);
  };
  workers_.spread(rows, grain, copy);
  runtime_.copy(to, {pinned, bytes}, stream_);
  runtime_.record(slot.drained, stream_);
}

}  // namespace mvfield::kernels::gpu
