// x265's settings.
#pragma once

#include "io/video/video.hpp"
#include "tools/me-encode/coding.hpp"
#include "tools/me-encode/encode.hpp"
#include "tools/me-encode/x265/versions.hpp"

namespace mvfield::encode {

/// As much of a video's description as x265 can put in a stream.
io::VideoInfo signalled(io::VideoInfo info);

/// The build of x265 for the format's depth. Throws if there is none.
const x265_api& api_for(const Format& format);

struct EncoderSettings {
  x265_param parameters{};  ///< For an encoder that takes its decisions from us.
  Rules rules{};
  io::VideoInfo info{};  ///< With the tags that the options gave it.
  std::vector<std::string> notes{};
};

/// Throws if the request is wrong, or if x265 cannot code the format.
EncoderSettings settings_for(const x265_api& api, const Request& request, const Format& format,
                             const io::VideoInfo& info);

// The steps of that, in options.cpp and tags.cpp.

/// Applies Request::parameters, and notes those that have no effect.
void apply_options(const x265_api& api, const Request& request, EncoderSettings& settings);
/// Gives the video the tags that the options have set in the parameters, and then the parameters
/// all the video's.
void exchange_tags(const x265_api& api, const Request& request, EncoderSettings& settings);

}  // namespace mvfield::encode
