// x265's settings.
#pragma once

#include <x265.h>

#include "io/video/video.hpp"
#include "tools/me-encode/coding.hpp"
#include "tools/me-encode/encode.hpp"

namespace mvfield::encode {

/// As much of a video's description as x265 can put in a stream.
io::VideoInfo signalled(io::VideoInfo info);

/// The build of x265 for the format's depth. Throws if there is none.
const x265_api& api_for(const Format& format);

/// The preset and the tune, as the x265 program has them. Throws if x265 cannot code the format.
x265_param preset_parameters(const x265_api& api, const Request& request, const Format& format,
                             const io::VideoInfo& info);

/// The same, for an encoder that takes its decisions from us.
x265_param with_analysis_load(x265_param parameters);

Rules rules_of(const x265_param& preset, const Request& request);

}  // namespace mvfield::encode
