// The body of a frame's record.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/vectors/rows.hpp"

namespace mvfield::io::mvf {

std::string encode_frame(const FrameRows& frame, const FieldLayout& layout);

/// Both are empty if the bytes make no sense. The first gives no rows, and costs next to nothing.
std::optional<FrameRows> decode_origin(std::string_view body);
std::optional<FrameRows> decode_frame(std::string_view body, const FieldLayout& layout);

}  // namespace mvfield::io::mvf
