#include "tools/me-encode/coder.hpp"

#include <cmath>

#include "io/files/text.hpp"
#include "tools/me-encode/rate/bound.hpp"

namespace mvfield::encode {
namespace {

double expected_seconds(const Request& request, const io::VideoInfo& info) {
  const std::int64_t left = std::max<std::int64_t>(info.frames - request.start, 0);
  const std::int64_t frames = std::min(left, request.frames.value_or(left));
  return static_cast<double>(frames) * info.frame_rate.denominator / info.frame_rate.numerator;
}

}  // namespace

Coder::Coder(const Request& request, X265& x265, MotionSearch& motion_search, const Format& format)
    : x265_(x265),
      rules_(x265.rules()),
      motion_search_(motion_search),
      overlaps_(request.execution.threads != 1),
      decider_(rules_, motion_search.grid(), io::thread_count(request.execution.threads)),
      control_(rules_.rate, expected_seconds(request, x265.info())),
      outputs_(request, {format, x265.info(), x265.headers(), reordered_frames(rules_)}),
      summary_{.bytes = x265.headers().size()} {}

void Coder::code(Group group, std::span<const Forecast> ahead, bool ends) {
  std::map<std::int64_t, io::Timing> times;
  for (const Picture& picture : group) times[picture.source->number] = picture.source->image.time;
  for (const auto& [number, time] : times) outputs_.expect(time);
  for (std::size_t i = 0; i < group.size(); ++i)
    start_frame(std::move(group[i]), ahead.subspan(i), ends);
}

/// Nothing refers to a plain B frame, so the next frame is decided while x265 codes it.
void Coder::start_frame(Picture picture, std::span<const Forecast> ahead, bool ends) {
  if (started_ && started_->picture.type != FrameType::b) finish_frame();
  Scene scene = decider_.begin(picture);
  scene.qp_offset = control_.offset_for(ahead, ends);
  Coding coding = decider_.decide(scene);
  finish_frame();
  if (rules_.rate.buffer > 0) coding = fit_the_buffer(scene, picture, std::move(coding));
  x265_.start(picture.source->image, coding);
  summary_.weighted_frames += coding.weight != Weight{} ? 1 : 0;
  started_ = {std::move(picture), ahead.front(), scene.qp_offset};
  if (!overlaps_) finish_frame();
}

/// Past the highest QP, other frames skip ever more, and a key frame loses contrast.
Coding Coder::fit_the_buffer(Scene& scene, Picture& picture, Coding coding) {
  constexpr int kMostTries = 24;
  const double headers = summary_.frames == 0 || picture.type == FrameType::key
                             ? 8.0 * static_cast<double>(x265_.headers().size())
                             : 0;
  const double room = std::max(control_.room() - 2 * headers, 1.0);
  const auto is_starved = [&] {
    return std::ranges::min(picture.qps) + scene.qp_offset >= kHighestQp;
  };
  for (int tries = 0; tries < kMostTries; ++tries) {
    const double excess = bits_at_most(scene, coding) / room;
    if (excess <= 1) break;
    if (picture.type == FrameType::key && is_starved()) {
      picture.source = motion_search_.replace(*picture.source, faded(picture.source->image, pool_));
    } else {
      scene.qp_offset += std::clamp(5 * std::log2(excess), 1.0 + tries / 2.0, 12.0);
    }
    coding = decider_.decide(scene);
  }
  starved_ += is_starved() ? 1 : 0;
  return coding;
}

void Coder::finish_frame() {
  if (!started_) return;
  const Started started = *std::exchange(started_, std::nullopt);
  const CodedFrame frame = x265_.finish();
  decider_.remember(started.picture, frame.reconstruction);
  outputs_.write(frame);
  const std::size_t bytes = frame.bytes.size() + (summary_.frames == 0 ? summary_.bytes : 0);
  control_.spend(started.forecast, started.offset, 8.0 * static_cast<double>(bytes));
  ++summary_.frames;
  summary_.key_frames += frame.type == FrameType::key ? 1 : 0;
  summary_.b_frames += is_b(frame.type) ? 1 : 0;
  summary_.bytes += frame.bytes.size();
}

void Coder::add_rate_notes() {
  const double wanted = rules_.rate.mean / 1e3;
  if (wanted > 0 && std::abs(summary_.kilobits_per_second / wanted - 1) > 0.05) {
    summary_.notes.push_back(io::text(
        "the rate misses --bitrate {}, since the video is too short, or too plain or rich for it",
        wanted));
  }
  if (starved_ > 0) {
    summary_.notes.push_back(
        io::text("{} frames needed the highest QP, or more than that, to fit the buffer; raise "
                 "--vbv-maxrate or --vbv-bufsize",
                 starved_));
  }
  if (control_.underflows() > 0) {
    summary_.notes.push_back(
        io::text("{} frames do not fit the buffer; raise --vbv-maxrate or --vbv-bufsize",
                 control_.underflows()));
  }
}

Summary Coder::commit() {
  summary_.notes = outputs_.commit();
  summary_.kilobits_per_second = 8e-3 * static_cast<double>(summary_.bytes) / control_.seconds();
  add_rate_notes();
  return summary_;
}

}  // namespace mvfield::encode
