#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/vectors/mvf/header.hpp"

namespace mvfield::io {

struct Conversion {
  MvfHeader header;
  std::int64_t first = 0;
  std::int64_t frames = 0;
  std::vector<std::string> notes{};
};

/// Joins .mvf files, given in any order, and writes them to each output in its format. An .mvf
/// output has the bytes of a single run over the same frames. Parts may overlap where they agree.
/// Throws, and replaces no file, if there is a gap, if a part belongs to another job, or if an
/// output would overwrite a part. Without outputs, it only checks.
Conversion convert_mvf(std::span<const std::string> parts, std::span<const std::string> outputs);

}  // namespace mvfield::io
