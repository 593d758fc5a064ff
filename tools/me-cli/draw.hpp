#pragma once

#include "io/video/video.hpp"
#include "mvfield/draw.hpp"
#include "tools/me-cli/jobs.hpp"

namespace mvfield::cli {

/// A copy of the job's frame, with the field of its first reference, which must exist, drawn on it.
io::Image drawn(const Job& job, const Request& request, const io::VideoInfo& info,
                io::BufferPool& pool);

}  // namespace mvfield::cli
