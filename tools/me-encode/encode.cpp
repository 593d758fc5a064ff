#include "tools/me-encode/encode.hpp"

#include <algorithm>
#include <chrono>
#include <future>
#include <utility>

#include "io/files/text.hpp"
#include "io/video/display.hpp"
#include "tools/me-encode/coder.hpp"
#include "tools/me-encode/lookahead/prefilter.hpp"

namespace mvfield::encode {
namespace {

/// The frames that were asked for, with a plane for each component, at the depth of the stream.
class Input {
 public:
  explicit Input(const Request& request)
      : request_(request),
        reader_(io::open_video(request.input, {.threads = request.execution.threads,
                                               .size = request.size,
                                               .pixel_format = request.pixel_format,
                                               .network = request.network,
                                               .outputs = request.files_written(),
                                               .damage = request.damage})) {
    reader_->start_at(request.start);
  }

  io::VideoInfo info() const {
    io::VideoInfo info = reader_->info();
    info.extras.wanted = !request_.video_only;
    info.extras.first_frame = request_.start;
    info.extras.frames = request_.frames;
    return info;
  }

  std::vector<std::string> notes() const {
    std::vector<std::string> all = reader_->notes();
    if (coded().depth != format_.depth) {
      all.push_back(
          io::text("the input's {} bits are encoded as {}", format_.depth, coded().depth));
    }
    if (io::has_fields(reader_->info()))
      all.emplace_back("the input is interlaced; its frames are encoded whole, not as fields");
    return all;
  }

  std::optional<io::Image> read() {
    if (count_ == request_.frames) return std::nullopt;
    const std::optional<io::Image> stored = reader_->read();
    if (!stored) return std::nullopt;
    const Format format{stored->format.size, stored->format.depth, stored->format.chroma};
    if (count_++ == 0) format_ = format;
    if (format != format_) {
      io::fail("the video changes from {} to {}; encode the first part with --frames {}",
               io::describe(format_), io::describe(format), count_ - 1);
    }
    io::Image image = io::converted(*stored, coded(), pool_);
    image.time = stored->time;
    return image;
  }

 private:
  /// HEVC has no profile of 9 or 11 bits.
  Format coded() const {
    return {format_.size, request_.depth.value_or(format_.depth + format_.depth % 2),
            format_.chroma};
  }

  const Request& request_;
  std::unique_ptr<io::VideoReader> reader_;
  io::BufferPool pool_;
  Format format_;
  std::int64_t count_ = 0;
};

/// With more than one thread, a group is coded while the next is searched and filtered.
class Pipeline {
 public:
  Pipeline(const Request& request, const Format& format, const io::VideoInfo& info)
      : launch_(request.execution.threads == 1 ? std::launch::deferred : std::launch::async),
        x265_(request, format, info),
        rules_(x265_.rules()),
        motion_search_(rules_, request),
        planner_(rules_, motion_search_),
        prefilter_(rules_, motion_search_),
        coder_(request, x265_, motion_search_, format) {}

  void push(io::Image image) {
    const double seconds = seconds_before(image.time);
    planner_.push(motion_search_.prepare(frames_read_++, std::move(image), seconds));
    if (planner_.full()) plan_group();
  }

  /// Codes every frame that was pushed.
  void drain() {
    while (!planner_.empty()) plan_group();
    while (!planned_.empty()) start_group(true);
    finish_group();
    coder_.finish_frame();
  }

  Summary commit() {
    Summary summary = coder_.commit();
    summary.notes.insert(summary.notes.begin(), x265_.notes().begin(), x265_.notes().end());
    summary.filtered_frames = frames_filtered_;
    summary.backend = motion_search_.backend();  // The CPU may have taken over.
    return summary;
  }

 private:
  /// By the frames' own times, since a phone's frame rate may be only their common divisor.
  double seconds_before(const io::Timing& time) {
    const auto in_seconds = [](io::Ratio unit) { return 1.0 * unit.numerator / unit.denominator; };
    const io::VideoInfo& info = x265_.info();
    const std::optional<std::int64_t> last = std::exchange(last_time_, time.start);
    if (!last || time.start <= last || info.time_base.denominator == 0)
      return 1 / in_seconds(info.frame_rate);
    return static_cast<double>(time.start.value_or(0) - *last) * in_seconds(info.time_base);
  }

  void plan_group() {
    prefilter_.add(planned_.emplace_back(planner_.next_group()));
    frames_planned_ += std::ssize(planned_.back());
    while (!planned_.empty() && frames_planned_ - std::ssize(planned_.front()) >= rules_.lookahead)
      start_group(false);
  }

  std::vector<Forecast> forecasts() const {
    std::vector<Forecast> ahead;
    for (const Group& group : planned_) {
      for (const Picture& picture : group) {
        ahead.push_back({picture.type, picture.load, picture.mean_qp(), picture.source->seconds});
      }
    }
    return ahead;
  }

  /// The filter takes the offset from before the group in hand, so that timing cannot change it.
  void start_group(bool ends) {
    assign_qps(rules_, motion_search_.grid(), planned_, ends);
    std::vector<Forecast> ahead = forecasts();
    Group group = std::move(planned_.front());
    planned_.pop_front();
    frames_planned_ -= std::ssize(group);
    if (!coding_.valid()) qp_offset_ = coder_.rate_control().offset_for(ahead, ends);
    frames_filtered_ += prefilter_.apply(group, qp_offset_) ? 1 : 0;
    finish_group();
    qp_offset_ = coder_.rate_control().offset_for(ahead, ends);
    coding_ = std::async(
        launch_, [this, ends, pictures = std::move(group), frames = std::move(ahead)]() mutable {
          coder_.code(std::move(pictures), frames, ends);
        });
    if (launch_ == std::launch::deferred) finish_group();
  }

  void finish_group() {
    if (coding_.valid()) coding_.get();
  }

  std::launch launch_;
  X265 x265_;
  const Rules& rules_;
  MotionSearch motion_search_;
  Planner planner_;
  Prefilter prefilter_;
  Coder coder_;
  std::deque<Group> planned_;
  std::optional<std::int64_t> last_time_;
  std::int64_t frames_read_ = 0;
  std::int64_t frames_planned_ = 0;
  std::int64_t frames_filtered_ = 0;
  double qp_offset_ = 0;
  std::future<void> coding_;  ///< Last, so that it is waited for before anything else goes.
};

}  // namespace

Summary encode(const Request& request) {
  const auto start = std::chrono::steady_clock::now();
  Input input(request);
  std::optional<io::Image> image = input.read();
  if (!image) {
    io::fail("{} has no frame {}; check it, or lower --start", request.input, request.start);
  }
  Pipeline pipeline(request, image->format, input.info());
  std::exception_ptr broken_input;
  while (image) {
    pipeline.push(*std::exchange(image, std::nullopt));
    try {
      image = input.read();
    } catch (const Error&) {
      broken_input = std::current_exception();  // The partial file first gets the frames before.
    }
  }
  pipeline.drain();
  if (broken_input) std::rethrow_exception(broken_input);
  Summary summary = pipeline.commit();
  std::ranges::move(input.notes(), std::inserter(summary.notes, summary.notes.begin()));
  summary.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return summary;
}

}  // namespace mvfield::encode
