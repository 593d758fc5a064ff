#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "mvfield/picture.hpp"

namespace mvfield {

namespace detail {
class Allocation;
}

/// Memory from Estimator::allocate(), for callers that have no GPU runtime of their own.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::shared_ptr<detail::Allocation> memory) : memory_(std::move(memory)) {}

  /// With Memory::device, an address that the host must not follow.
  std::byte* data() const;
  std::size_t size() const;
  /// The value for PictureView::memory.
  Memory memory() const;

  void write(std::size_t offset, std::span<const std::byte> bytes);
  void read(std::size_t offset, std::span<std::byte> bytes) const;

 private:
  std::shared_ptr<detail::Allocation> memory_;
};

}  // namespace mvfield
