
#include "io/vectors/mvf/record.hpp"

#include <array>
#include <climits>

#include "io/files/text.hpp"
#include "io/vectors/mvf/bits.hpp"

namespace mvfield::io::mvf {
namespace {

constexpr std::size_t kTypeBytes = 4;
constexpr std::size_t kPreambleBytes = kTypeBytes + 4;
constexpr std::size_t kChecksumBytes = 4;
constexpr std::size_t kOffsetBytes = 8;

constexpr auto kCrcSteps = [] {
  std::array<std::uint32_t, 256> steps{};
  for (std::uint32_t byte = 0; std::uint32_t& step : steps) {
    step = byte++;
    for (int bit = 0; bit < 8; ++bit) step = step >> 1 ^ (step % 2 != 0 ? 0xedb88320 : 0);
  }
  return steps;
}();

/// The CRC-32 of zlib and PNG.
std::uint32_t crc32(std::string_view bytes) {
  std::uint32_t crc = UINT32_MAX;
  for (const char byte : bytes) crc = crc >> 8 ^ kCrcSteps[(crc ^ std::uint8_t(byte)) & 0xff];
  return ~crc;
}

void append_number(std::string& bytes, std::uint32_t number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

/// The whole size of the next record, if the file holds that much.
std::optional<std::size_t> next_size(InputFile& file) {
  const std::string_view preamble = file.peek(kPreambleBytes);
  if (preamble.size() < kPreambleBytes) return std::nullopt;
  const std::size_t size =
      kPreambleBytes + BitReader(preamble.substr(kTypeBytes)).get(32) + kChecksumBytes;
  return size <= file.remaining() ? std::optional(size) : std::nullopt;
}

}  // namespace

std::string record_bytes(std::string_view type, std::string_view body) {
  if (body.size() > UINT32_MAX) fail("a frame's vectors take over 4 GiB; use larger blocks");
  std::string bytes(type);
  append_number(bytes, static_cast<std::uint32_t>(body.size()));
  bytes += body;
  append_number(bytes, crc32(bytes));
  return bytes;
}

std::optional<Record> read_record(InputFile& file) {
  const auto size = next_size(file);
  if (!size || file.peek(*size).size() < *size) return std::nullopt;
  const std::string_view bytes = file.peek(*size);
  const std::string_view checked = bytes.substr(0, *size - kChecksumBytes);
  if (crc32(checked) != BitReader(bytes.substr(checked.size())).get(32)) return std::nullopt;
  Record record{std::string(checked.substr(0, kTypeBytes)),
                std::string(checked.substr(kPreambleBytes))};
  file.skip(*size);
  return record;
}

std::optional<std::string> skip_record(InputFile& file) {
  const auto size = next_size(file);
  if (!size) return std::nullopt;
  std::string type(file.peek(kTypeBytes));
  file.skip(*size);
  return type;
}

bool Index::add(std::int64_t frame, std::uint64_t offset, std::uint64_t next) {
  if (frame < 0 || frame > INT_MAX || (count > 0 && frame != first + count)) return false;
  if (count == 0) first = frame;
  if (count++ % kFramesPerEntry == 0) offsets.push_back(offset);
  end = next;
  return true;
}

std::string tail_bytes(const Index& index) {
  BitWriter bits;
  bits.put_wide(static_cast<std::uint64_t>(index.first), 32);
  bits.put_wide(static_cast<std::uint64_t>(index.count), 32);
  for (const std::uint64_t offset : index.offsets) bits.put_wide(offset, 64);
  bits.put_wide(index.end, 64);
  return record_bytes(kTail, bits.bytes());
}

std::optional<Index> read_tail(InputFile& file) {
  constexpr std::size_t kLastBytes = kOffsetBytes + kChecksumBytes;
  file.seek(0);
  const std::size_t size = file.remaining().value_or(0);
  if (size < kLastBytes) return std::nullopt;
  file.seek(size - kLastBytes);
  Index index{.end = BitReader(file.peek(kOffsetBytes)).get_wide(64)};
  if (index.end >= size) return std::nullopt;
  file.seek(index.end);
  if (file.peek(kTypeBytes) != kTail) return std::nullopt;
  const auto tail = read_record(file);
  if (!tail || file.position() != size) return std::nullopt;

  BitReader bits(tail->body);
  index.first = static_cast<std::int64_t>(bits.get(32));
  index.count = static_cast<std::int64_t>(bits.get(32));
  for (std::int64_t done = 0; done < index.count; done += Index::kFramesPerEntry) {
    index.offsets.push_back(bits.get_wide(64));
    if (bits.failed() || index.offsets.back() >= index.end) return std::nullopt;
  }
  return bits.failed() ? std::nullopt : std::optional(index);
}

}  // namespace mvfield::io::mvf
