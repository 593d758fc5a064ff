#pragma once

#include <string>

#include "io/vectors/field_writer.hpp"

namespace mvfield::cli {

/// Where `found` first departs from `expected`, or "" if they are the same in every bit.
std::string first_difference(const io::FrameFields& found, const io::FrameFields& expected);

}  // namespace mvfield::cli
