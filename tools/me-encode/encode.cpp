#include "tools/me-encode/encode.hpp"

#include <algorithm>
#include <future>
#include <thread>
#include <utility>

#include "io/files/text.hpp"
#include "tools/me-encode/decide/decider.hpp"
#include "tools/me-encode/lookahead/planner.hpp"
#include "tools/me-encode/outputs.hpp"

namespace mvfield::encode {
namespace {

/// The frames that were asked for, with a plane for each component.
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

  const io::VideoInfo& info() const { return reader_->info(); }
  std::vector<std::string> notes() const { return reader_->notes(); }

  std::optional<io::Image> read() {
    if (count_ == request_.frames) return std::nullopt;
    const std::optional<io::Image> stored = reader_->read();
    if (!stored) return std::nullopt;
    io::Image image = io::planar(*stored, pool_);
    image.time = stored->time;
    if (count_++ == 0) format_ = image.format;
    if (image.format != format_) {
      io::fail("the video changes from {} to {}; encode the first part with --frames {}",
               io::describe(format_), io::describe(image.format), count_ - 1);
    }
    return image;
  }

 private:
  const Request& request_;
  std::unique_ptr<io::VideoReader> reader_;
  io::BufferPool pool_;
  Format format_;
  std::int64_t count_ = 0;
};

int thread_count(const Request& request) {
  const int asked = request.execution.threads;
  return asked > 0 ? asked : static_cast<int>(std::thread::hardware_concurrency());
}

/// With more than one thread, x265 codes a group while the next is searched.
class Pipeline {
 public:
  Pipeline(const Request& request, const Format& format, const io::VideoInfo& info)
      : launch_(request.execution.threads == 1 ? std::launch::deferred : std::launch::async),
        x265_(request, format, info),
        rules_(x265_.rules()),
        motion_search_(rules_, request),
        planner_(rules_, motion_search_),
        decider_(rules_, motion_search_.grid(), thread_count(request)),
        outputs_(request, {format, info, x265_.headers(), reordered_frames(rules_)}),
        summary_{.bytes = x265_.headers().size()} {}

  void push(io::Image image) {
    planner_.push(motion_search_.prepare(frames_read_++, std::move(image)));
    if (planner_.full()) plan_group();
  }

  /// Codes every frame that was pushed.
  void drain() {
    while (!planner_.empty()) plan_group();
    while (!planned_.empty()) start_group(true);
    finish_group();
  }

  Summary commit() {
    summary_.notes = outputs_.commit();
    summary_.backend = motion_search_.backend();  // The CPU may have taken over.
    return summary_;
  }

 private:
  void plan_group() {
    planned_.push_back(planner_.next_group());
    frames_planned_ += std::ssize(planned_.back());
    while (!planned_.empty() && frames_planned_ >= rules_.lookahead) start_group(false);
  }

  void start_group(bool ends) {
    assign_qps(rules_, motion_search_.grid(), planned_, ends);
    Group group = std::move(planned_.front());
    planned_.pop_front();
    frames_planned_ -= std::ssize(group);
    finish_group();
    coding_ = std::async(launch_, [this, pictures = std::move(group)] { code_group(pictures); });
    if (launch_ == std::launch::deferred) finish_group();
  }

  void finish_group() {
    if (coding_.valid()) coding_.get();
  }

  void code_group(const Group& group) {
    std::map<std::int64_t, io::Timing> times;
    for (const Picture& picture : group) times[picture.source->number] = picture.source->image.time;
    for (const auto& [number, time] : times) outputs_.expect(time);
    for (const Picture& picture : group) code(picture);
  }

  void code(const Picture& picture) {
    const Coding coding = decider_.decide(picture);
    const CodedFrame frame = x265_.encode(picture.source->image, coding);
    decider_.remember(picture, frame.reconstruction);
    outputs_.write(frame);
    ++summary_.frames;
    summary_.key_frames += coding.type == FrameType::key ? 1 : 0;
    summary_.b_frames += is_b(coding.type) ? 1 : 0;
    summary_.weighted_frames += coding.weight != Weight{} ? 1 : 0;
    summary_.bytes += frame.bytes.size();
  }

  std::launch launch_;
  X265 x265_;
  const Rules& rules_;
  MotionSearch motion_search_;
  Planner planner_;
  Decider decider_;
  Outputs outputs_;
  Summary summary_;
  std::deque<Group> planned_;
  std::int64_t frames_read_ = 0;
  std::int64_t frames_planned_ = 0;
  std::future<void> coding_;  ///< Last, so that it is waited for before anything else goes.
};

}  // namespace

Summary encode(const Request& request) {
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
  const auto [frames, seconds] = input.info().frame_rate;
  summary.kilobits_per_second = 8e-3 * static_cast<double>(summary.bytes) * frames / seconds /
                                static_cast<double>(summary.frames);
  return summary;
}

}  // namespace mvfield::encode
