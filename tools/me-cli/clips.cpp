#include "tools/me-cli/clips.hpp"

#include <algorithm>
#include <thread>

#include "io/files/text.hpp"
#include "io/video/video.hpp"
#include "tools/me-cli/channel.hpp"

namespace mvfield::cli {
namespace {

constexpr std::size_t kFramesAhead = 6;

class ReadAhead final : public io::VideoReader {
 public:
  ReadAhead(std::unique_ptr<io::VideoReader> source, std::int64_t count, const Request& request)
      : VideoReader(source->info()),
        source_(std::move(source)),
        fingerprints_(!request.first_mvf().empty()),
        chroma_(request.settings.chroma),
        thread_([this, count] { fill(count); }) {}
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead() override { images_.close(); }

  std::optional<io::Image> read() override { return images_.pop(); }

 private:
  void fill(std::int64_t count) {
    try {
      for (; count > 0; --count) {
        auto image = source_->read();
        if (image && fingerprints_) {
          image->fingerprint = io::fingerprint(image->format, image->view, chroma_);
        }
        if (!image || !images_.push(std::move(*image))) break;
      }
      images_.close();
    } catch (...) {
      images_.close(std::current_exception());
    }
  }

  std::unique_ptr<io::VideoReader> source_;
  bool fingerprints_;
  bool chroma_;
  Channel<io::Image> images_{kFramesAhead};
  std::jthread thread_;
};

/// The request's frames, and those that the offsets from `least` to `most` reach from them.
Clip slice(std::unique_ptr<io::VideoReader> reader, const Request& request, int least, int most) {
  std::int64_t first = 0;
  while (first < request.start + least && reader->skip()) ++first;
  const std::int64_t end = request.start + request.frames + most;
  return {std::make_unique<ReadAhead>(std::move(reader), end - first, request), first};
}

}  // namespace

Clips open_clips(const Request& request) {
  const io::ReadOptions options{.chroma = request.settings.chroma || request.writes_video(),
                                .threads = request.execution.threads,
                                .size = request.size,
                                .pixel_format = request.pixel_format,
                                .network = request.network,
                                .outputs = request.files_written()};
  auto input = io::open_video(request.input, options);
  if (!request.mask.empty()) input = io::with_mask(std::move(input), request.mask, options);
  const auto [least, most] = std::ranges::minmax(request.offsets);
  const int own_least = request.stats.empty() ? 0 : -1;
  if (request.reference.empty()) {
    return {slice(std::move(input), request, std::min(least, own_least), std::max(most, 0)), {}};
  }
  auto reference = io::open_video(request.reference, options);
  return {slice(std::move(input), request, own_least, 0),
          slice(std::move(reference), request, least, most)};
}

std::vector<std::string> notes_on(const Clips& clips) {
  std::vector<std::string> notes;
  for (const Clip* clip : {&clips.input, &clips.reference}) {
    if (!clip->reader) continue;
    const io::VideoInfo& info = clip->reader->info();
    notes.insert(notes.end(), info.notes.begin(), info.notes.end());
    if (info.interlacing == 'p') continue;
    notes.push_back(io::text("the {} {} interlaced; frames are searched whole, not as fields",
                             clip == &clips.input ? "input" : "reference",
                             info.interlacing == '?' ? "may be" : "is"));
  }
  return notes;
}

std::int64_t expected_frames(const Request& request, const io::VideoInfo& info) {
  if (info.frames > 0)
    return std::clamp<std::int64_t>(info.frames - request.start, 1, request.frames);
  return request.frames == kEndless ? 0 : request.frames;
}

}  // namespace mvfield::cli
