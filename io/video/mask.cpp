#include "io/video/video.hpp"

#include <algorithm>
#include <deque>
#include <iterator>

#include "io/files/text.hpp"
#include "io/video/raw_names.hpp"

namespace mvfield::io {
namespace {

/// Marks the samples of `plane` that are bright, or those that are not.
Image threshold(const Format& format, PlaneView plane, bool bright, BufferPool& pool) {
  const Canvas mask = make_canvas({format.size}, pool);
  const int half = 1 << (format.depth + format.sample_shift() - 1);
  with_sample_type(format, [&]<typename Sample>() {
    const Size size = format.size;
    for (int y = 0; y < size.height; ++y) {
      const auto* in = row_of<Sample>(plane, y);
      auto* out = row_of<std::uint8_t>(mask.planes[0], y);
      for (int x = 0; x < size.width; ++x) out[x] = (in[x] >= half) == bright ? 0xff : 0;
    }
  });
  return mask.image;
}

bool marks_nothing(const Image& mask) {
  const auto* first = row_of<std::uint8_t>(mask.view.planes[0], 0);
  return std::all_of(first, first + packed_bytes(mask.format), [](auto byte) { return byte == 0; });
}

/// A raw video may have a mask of any kind, and a raw mask may have a layout of its own.
ReadOptions options_for_mask(const std::string& path, ReadOptions options) {
  options.chroma = false;
  options.alpha = true;
  options.gpu = nullptr;
  if (!is_raw(path)) options.size.reset();
  if (!is_raw(path) || !clues_in(path).pixel_format.empty()) options.pixel_format.clear();
  return options;
}

class MaskedReader final : public VideoReader {
 public:
  MaskedReader(std::unique_ptr<VideoReader> video, const std::string& path,
               const ReadOptions& options)
      : VideoReader(video->info()),
        video_(std::move(video)),
        path_(path),
        masks_(open_video(path, options_for_mask(path, options))) {
    const auto first = masks_->read();
    if (!first) fail("the mask {} has no picture; check the file", path_);
    if (const auto second = masks_->read()) {
      ahead_ = {to_mask(*first), to_mask(*second)};
      return;
    }
    still_ = to_mask(*first);
    // Paint programs add an opaque alpha plane to a black and white drawing.
    if (marks_nothing(*still_)) still_ = from_luma(*first);
  }

  std::optional<Image> read() override {
    auto image = video_->read();
    if (!image) return std::nullopt;
    Image mask = next_mask();
    const Size size = image->format.size;
    if (mask.format.size != size) {
      fail("the mask {} is {}x{}, but frame {} is {}x{}; scale the mask to fit", path_,
           mask.format.size.width, mask.format.size.height, next_, size.width, size.height);
    }
    if (image->on_device()) mask = on_device(mask, image->pixels);
    image->view.mask = mask.view.planes[0];
    image->storage = std::make_shared<std::array<std::shared_ptr<const void>, 2>>(
        std::array{image->storage, mask.storage});
    ++next_;
    return image;
  }

  bool skip() override {
    if (!video_->skip()) return false;
    next_mask();
    ++next_;
    return true;
  }

  std::int64_t seek(std::int64_t frame) override {
    for (const std::int64_t landed = video_->seek(frame); next_ < landed; ++next_) next_mask();
    return next_;
  }

  Decoding decoding() const override { return video_->decoding(); }

  std::vector<std::string> notes() const override {
    std::vector<std::string> all = video_->notes();
    std::ranges::copy(masks_->notes(), std::back_inserter(all));
    return all;
  }

 private:
  Image from_luma(const Image& image) {
    return threshold(image.format, image.view.planes[0], true, pool_);
  }

  Image to_mask(const Image& image) {
    if (image.alpha.data == nullptr) return from_luma(image);
    return threshold(image.format, image.alpha, false, pool_);
  }

  Image on_device(const Image& mask, const PixelWork& pixels) {
    if (mask.on_device()) return mask;
    Image copy = as_image(pixels.copy(mask.format, mask.view, Memory::device), pixels);
    if (still_) still_ = copy;
    return copy;
  }

  Image next_mask() {
    if (still_) return *still_;
    if (!ahead_.empty()) {
      Image mask = std::move(ahead_.front());
      ahead_.pop_front();
      return mask;
    }
    const auto image = masks_->read();
    if (!image) {
      fail("the mask {} ends before frame {}; give one image, or a mask for every frame", path_,
           next_);
    }
    return to_mask(*image);
  }

  std::unique_ptr<VideoReader> video_;
  std::string path_;
  std::unique_ptr<VideoReader> masks_;
  BufferPool pool_;
  std::optional<Image> still_;
  std::deque<Image> ahead_;  ///< Read to tell a video from an image.
  std::int64_t next_ = 0;
};

}  // namespace

std::unique_ptr<VideoReader> with_mask(std::unique_ptr<VideoReader> video,
                                       const std::string& mask_path, const ReadOptions& options) {
  return std::make_unique<MaskedReader>(std::move(video), mask_path, options);
}

}  // namespace mvfield::io
