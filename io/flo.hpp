// Middlebury's optical flow format.
#pragma once

#include <memory>
#include <string>

#include "io/field_writer.hpp"

namespace mvfield::io {

std::unique_ptr<FieldWriter> write_flo(const std::string& path, const FieldLayout& layout);

}  // namespace mvfield::io
