#pragma once

#include <memory>
#include <string>

#include "io/video.hpp"

namespace mvfield::io {

/// Gives each frame of `video` a PictureView::mask, from an image or from a video with a mask for
/// each frame. Samples are ignored where the mask is transparent or, if it has no transparency,
/// where its luma is at half scale or above. `options` are those of the video.
std::unique_ptr<VideoReader> with_mask(std::unique_ptr<VideoReader> video,
                                       const std::string& mask_path,
                                       const ReadOptions& options = {});

}  // namespace mvfield::io
