// A file is a signature and then records: a type, a length, a body and a checksum.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/files/input_file.hpp"

namespace mvfield::io::mvf {

/// Like PNG's, it shows a transfer that changed line ends or dropped the top bit.
inline constexpr std::string_view kFileSignature = "\x89MVF\r\n\x1a\n";

inline constexpr std::string_view kHead = "HEAD";
inline constexpr std::string_view kFrame = "FRAM";
inline constexpr std::string_view kTail = "TAIL";

struct Record {
  std::string type;
  std::string body;
};

std::string record_bytes(std::string_view type, std::string_view body);

/// Empty if the record is cut off or its checksum is wrong.
std::optional<Record> read_record(InputFile& file);
/// Passes over a record unchecked, and gives its type. Empty if it is cut off.
std::optional<std::string> skip_record(InputFile& file);

/// Where a file's frames lie.
struct Index {
  /// A reader hops from the entry before, and a writer's memory stays all but flat.
  static constexpr std::int64_t kFramesPerEntry = 64;

  std::int64_t first = 0;
  std::int64_t count = 0;
  std::vector<std::uint64_t> offsets{};
  std::uint64_t end = 0;  ///< The offset after the last frame's record.

  /// Notes the record that lies from `offset` to `next`. False unless `frame` is the next one.
  bool add(std::int64_t frame, std::uint64_t offset, std::uint64_t next);
};

/// The record that ends a finished file.
std::string tail_bytes(const Index& index);
/// Empty if the file does not end with a sound tail.
std::optional<Index> read_tail(InputFile& file);

}  // namespace mvfield::io::mvf
