#include "mvfield/buffer.hpp"

#include <string>

#include "kernels/backend.hpp"
#include "mvfield/error.hpp"

namespace mvfield {
namespace {

void require_within(std::size_t offset, std::size_t count, std::size_t size) {
  if (offset <= size && count <= size - offset) return;
  throw InvalidArgument(std::to_string(count) + " bytes at offset " + std::to_string(offset) +
                        " do not fit a buffer of " + std::to_string(size));
}

}  // namespace

std::byte* Buffer::data() const { return memory_ ? memory_->bytes().data() : nullptr; }

std::size_t Buffer::size() const { return memory_ ? memory_->bytes().size() : 0; }

Memory Buffer::memory() const { return memory_ ? memory_->memory() : Memory::host; }

void Buffer::write(std::size_t offset, std::span<const std::byte> bytes) {
  require_within(offset, bytes.size(), size());
  if (!bytes.empty()) memory_->copy(data() + offset, bytes.data(), bytes.size());
}

void Buffer::read(std::size_t offset, std::span<std::byte> bytes) const {
  require_within(offset, bytes.size(), size());
  if (!bytes.empty()) memory_->copy(bytes.data(), data() + offset, bytes.size());
}

}  // namespace mvfield
