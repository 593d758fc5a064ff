#include "mvfield/sequence.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <exception>
#include <list>

#include "engine/checks.hpp"
#include "kernels/pool.hpp"
#include "mvfield/pixels.hpp"
#include "search/text.hpp"

namespace mvfield {
namespace detail {
namespace {

/// Far enough from overflow to add an offset to.
constexpr std::int64_t kLastNumber = INT64_MAX / 2;

void check_sequence(const Settings& settings, const SequenceOptions& options) {
  const std::vector<int>& offsets = options.offsets;
  if (offsets.empty()) reject("a sequence has no offsets; give at least one, such as -1");
  std::vector<int> sorted = offsets;
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    reject("the offset {} is given twice; drop one", *twice);
  }
  if (!options.second_clip && std::ranges::count(offsets, 0) > 0) {
    reject("the offset 0 matches a frame with itself; drop it, or use a second clip");
  }
  if (options.bi && (offsets.size() < 2 || settings.partitions)) {
    reject("bi-prediction needs two offsets and blocks of one size; switch it off");
  }
  if (options.history < 0 || options.batch < 0) {
    reject("history is {} and batch is {}; neither can be negative", options.history,
           options.batch);
  }
}

Format grey(const Format& format) {
  return {format.size, format.depth, Chroma::none, false, format.high_aligned};
}

template <class Sample>
void weigh_colours(Size size, const PictureView& rgb, std::ptrdiff_t step, MutablePlaneView luma) {
  for (int y = 0; y < size.height; ++y) {
    const auto row = [&](std::size_t plane) {
      return reinterpret_cast<const Sample*>(static_cast<const std::byte*>(rgb.planes[plane].data) +
                                             y * rgb.planes[plane].stride);
    };
    const Sample *red = row(0), *green = row(1), *blue = row(2);
    auto* out = reinterpret_cast<Sample*>(static_cast<std::byte*>(luma.data) + y * luma.stride);
    // The weights sum to 65536, so grey keeps its level.
    for (int x = 0; x < size.width; ++x) {
      out[x] = static_cast<Sample>(
          (19595U * red[x * step] + 38470U * green[x * step] + 7471U * blue[x * step] + 32768) >>
          16);
    }
  }
}

bool searches_both(const FrameResult& result) {
  return !result.frame->skip_search && result.references.size() >= 2;
}

}  // namespace

/// A frame, and the pixels of it that are ours. Fresh pages cost more than a copy does, so these
/// are recycled.
struct HeldFrame {
  SequenceFrame frame{};
  std::array<std::vector<std::uint16_t>, 4> planes{};  ///< The last is the mask.

  void recycle() { frame = {}; }

  MutablePlaneView reserve(std::size_t plane, int row_bytes, int rows) {
    planes[plane].resize((static_cast<std::size_t>(row_bytes) * rows + 1) / 2);
    return {planes[plane].data(), row_bytes};
  }

  void copy(std::size_t plane, PlaneView& view, Size samples, int sample_bytes) {
    if (view.data == nullptr) return;
    check_plane("frame's", view, samples.width, sample_bytes);
    const int row_bytes = samples.width * sample_bytes;
    const MutablePlaneView to = reserve(plane, row_bytes, samples.height);
    for (int y = 0; y < samples.height; ++y) {
      std::memcpy(static_cast<std::byte*>(to.data) + y * to.stride,
                  static_cast<const std::byte*>(view.data) + y * view.stride, row_bytes);
    }
    view = {to.data, to.stride};
  }

  void convert_rgb() {
    frame.format = grey(frame.format);
    const auto [width, height] = frame.format.size;
    const MutablePlaneView luma = reserve(0, width * frame.format.sample_bytes(), height);
    rgb_to_luma(frame.format, frame.picture, std::exchange(frame.rgb_step, 0), luma);
    frame.picture = {{{{luma.data, luma.stride}}}, frame.picture.mask};
  }

  void copy_planes() {
    const Format& format = frame.format;
    Size chroma = format.chroma_size();
    if (format.interleaved_chroma) chroma.width *= 2;
    const std::size_t count = format.chroma == Chroma::none ? 1 : format.interleaved_chroma ? 2 : 3;
    for (std::size_t plane = 0; plane < 3; ++plane) {
      PlaneView& view = frame.picture.planes[plane];
      if (plane >= count) view = {};
      copy(plane, view, plane == 0 ? format.size : chroma, format.sample_bytes());
    }
  }

  void hold(SequenceFrame given) {
    frame = std::move(given);
    const bool rgb = frame.rgb_step != 0;
    if (rgb) convert_rgb();
    if (frame.owner) return;
    if (!rgb) copy_planes();
    copy(3, frame.picture.mask, frame.format.size, 1);
    frame.picture.memory = Memory::host;
  }
};

/// The frames of a clip that are still needed.
struct FrameWindow {
  /// In the order that lets what was prepared go before its pixels.
  struct Slot {
    SharedFrame frame;
    Frame prepared{};
  };

  std::deque<Slot> slots;
  std::int64_t end = 0;  ///< The number after the last frame's.
  bool finished = false;

  /// The first frame with this number or a higher one, or null.
  Slot* from(std::int64_t number) {
    const auto found = std::ranges::lower_bound(
        slots, number, {}, [](const Slot& slot) { return slot.frame->number; });
    return found == slots.end() ? nullptr : &*found;
  }
  Slot* at(std::int64_t number) {
    Slot* slot = from(number);
    return slot != nullptr && slot->frame->number == number ? slot : nullptr;
  }
  /// Whether it is known if there is such a frame.
  bool reaches(std::int64_t number) const { return finished || number < end; }
  void drop_before(std::int64_t number) {
    while (!slots.empty() && slots.front().frame->number < number) slots.pop_front();
  }
};

/// In the order that lets the work finish before its frames go, and those before their pixels.
struct FrameBatch {
  std::vector<FrameResult> results;
  std::vector<Pair> pairs;
  std::vector<Joint> joints;
  std::vector<Field> fields;
  Pending pending;
};

/// A frame waits for its references, joins the batch that is filling, is searched while the next
/// batch fills, is refined while the one after that fills, and is then ready to be taken.
class Driver {
 public:
  Driver(const Settings& settings, const Execution& execution, SequenceOptions options)
      : settings_(settings),
        execution_(execution),
        options_(std::move(options)),
        estimator_(std::exchange(options_.estimator, std::nullopt)) {
    const Settings full = resolved(settings);
    check_execution(execution, full);
    check_sequence(full, options_);
    if (estimator_ && estimator_->settings() != full) {
      reject("the estimator has other settings than the sequence; give both the same");
    }
    reach_ = std::ranges::minmax(options_.offsets);
  }

  const Estimator& estimator() const {
    if (!estimator_) reject("the sequence has no estimator yet; push a frame first");
    return *estimator_;
  }

  void push(SequenceFrame frame) { admit(std::move(frame), frames_); }
  void push_reference(SequenceFrame frame) { admit(std::move(frame), second_clip()); }

  bool wants_reference() {
    return options_.second_clip && !failure_ && frames_.from(next_) != nullptr;
  }

  void finish_references() {
    second_clip().finished = true;
    work([&] { advance(); });
  }

  void flush() {
    work([&] { drain(); });
  }

  void finish() {
    frames_.finished = second_clip_.finished = true;
    work([&] {
      advance();
      drain();
    });
    drop_frames();
  }

  std::optional<FrameResult> take() {
    if (ready_.empty() && failure_) std::rethrow_exception(failure_);
    if (ready_.empty()) return std::nullopt;
    std::optional result(std::move(ready_.front()));
    ready_.pop_front();
    return result;
  }

 private:
  using Slot = FrameWindow::Slot;
  /// No batch or one. A batch moves on by splicing, which cannot fail while its work is in flight.
  using Stage = std::list<FrameBatch>;

  FrameWindow& second_clip() {
    if (!options_.second_clip) reject("the sequence has no second clip; create it with one");
    return second_clip_;
  }
  FrameWindow& references() { return options_.second_clip ? second_clip_ : frames_; }

  void admit(SequenceFrame frame, FrameWindow& window) {
    if (failure_) std::rethrow_exception(failure_);
    if (window.finished) reject("the clip is finished; start a new sequence for more frames");
    if (frame.number == 0) frame.number = window.end;
    if (frame.number < window.end || frame.number > kLastNumber) {
      reject("a frame has the number {}; it must be from {} to {}", frame.number, window.end,
             kLastNumber);
    }
    check_frame_format(frame.format);
    if (frame.picture.memory == Memory::device) keep_on_device(frame);
    const auto held = held_.take([] { return HeldFrame{}; });
    held->hold(std::move(frame));
    const SequenceFrame& ours = held->frame;
    check_picture(ours.picture, ours.format,
                  settings_.chroma && ours.format.chroma != Chroma::none);
    if (!estimator_) estimator_.emplace(ours.format, settings_, execution_);
    window.slots.push_back({{held, &ours}});
    window.end = ours.number + 1;
    work([&] { advance(); });
  }

  /// From now on only this back end will do, whatever the frames' size.
  void keep_on_device(SequenceFrame& frame) {
    if (frame.rgb_step != 0) check_on_host(frame.picture);
    if (!estimator_) estimator_.emplace(frame.format, settings_, execution_);
    execution_.backend = estimator_->backend().backend;
    if (frame.owner) return;
    if (!pixels_) pixels_.emplace(*estimator_);
    const Format format =
        frame.picture.planes[1].data != nullptr ? frame.format : grey(frame.format);
    OwnedPicture ours = pixels_->copy(format, frame.picture, Memory::device);
    frame.format = ours.format;
    frame.picture = ours.view;
    frame.owner = std::move(ours.owner);
  }

  /// Keeps a failure for take(), which first gives the results that came before it.
  template <class Step>
  void work(Step step) {
    if (failure_) return;
    try {
      step();
    } catch (...) {
      failure_ = std::current_exception();
      for (Stage* stage : {&refining_, &searching_, &filling_}) stage->clear();
      drop_frames();
    }
  }

  void drop_frames() {
    frames_.slots.clear();
    second_clip_.slots.clear();
  }

  /// Sends on each frame whose references have all come.
  void advance() {
    while (Slot* slot = frames_.from(next_)) {
      const std::int64_t number = slot->frame->number;
      if (!references().reaches(number + reach_.max)) break;
      add(*slot);
      next_ = number + 1;
      drop_unneeded();
      if (is_full(filling_.front())) submit();
    }
    drop_unneeded();
  }

  void drop_unneeded() {
    frames_.drop_before(next_ + std::min(options_.second_clip ? 0 : reach_.min, -options_.history));
    second_clip_.drop_before(next_ + reach_.min);
  }

  bool is_full(const FrameBatch& batch) const {
    // Frames without pairs hold pixels too, so they must not pile up.
    const auto load = std::max(std::ssize(batch.pairs), std::ssize(batch.results) - 1);
    return load >= (options_.batch > 0 ? options_.batch : estimator_->batch_size());
  }

  bool fits(const Format& frame, const Format& reference) const {
    return settings_.chroma ? frame == reference : grey(frame) == grey(reference);
  }

  FrameResult gather(const SharedFrame& frame) {
    FrameResult result{frame, *estimator_};
    for (const int offset : options_.offsets) {
      const Slot* slot = references().at(frame->number + offset);
      if (slot == nullptr) continue;
      if (options_.wants && !options_.wants(frame->number, slot->frame->number)) continue;
      if (fits(frame->format, slot->frame->format)) {
        result.references.push_back({slot->frame});
      } else {
        result.misfits.push_back(slot->frame);
      }
    }
    for (std::int64_t back = 1; back <= options_.history; ++back) {
      const Slot* slot = frames_.at(frame->number - back);
      if (slot == nullptr) break;
      result.history.push_back(slot->frame);
    }
    return result;
  }

  void add(Slot& slot) {
    FrameResult result = gather(slot.frame);
    const bool searched = !slot.frame->skip_search && !result.references.empty();
    if (searched && slot.frame->format != estimator_->format()) {
      drain();
      change_format(slot.frame->format);
      result.estimator = *estimator_;
    }
    std::vector<Pair> pairs;
    try {
      if (searched) pairs = pair_up(slot, result);
    } catch (...) {
      drain();
      throw;
    }
    if (filling_.empty()) filling_.emplace_back();
    FrameBatch& batch = filling_.front();
    batch.results.push_back(std::move(result));
    std::ranges::move(pairs, std::back_inserter(batch.pairs));
  }

  void change_format(const Format& format) {
    for (FrameWindow* window : {&frames_, &second_clip_}) {
      for (Slot& slot : window->slots) slot.prepared = {};
    }
    // A GPU that has failed, or was not worth starting, is not tried again.
    if (estimator_->backend().backend == Backend::cpu) execution_.backend = Backend::cpu;
    estimator_ = Estimator(format, settings_, execution_);
  }

  /// A frame is prepared just before its first search, which so finds it in the cache.
  const Frame& prepared(Slot& slot) const {
    if (!slot.prepared) slot.prepared = estimator_->prepare(slot.frame->picture);
    return slot.prepared;
  }

  std::vector<Pair> pair_up(Slot& slot, FrameResult& result) {
    std::vector<Pair> pairs;
    for (FrameResult::Reference& reference : result.references) {
      const std::int64_t number = reference.frame->number;
      if (options_.hints) reference.hints = options_.hints(slot.frame->number, number);
      pairs.push_back({.frame = prepared(slot),
                       .reference = prepared(*references().at(number)),
                       .hints = reference.hints});
    }
    return pairs;
  }

  /// Starts the batch that was filling, and only then waits for the ones before it.
  void submit() {
    FrameBatch& batch = filling_.front();
    try {
      batch.fields.resize(batch.pairs.size());
      batch.pending = estimator_->submit(batch.pairs, batch.fields);
    } catch (...) {
      finish_all();
      throw;
    }
    finish_search();
    searching_.splice(searching_.end(), filling_);
    // On the caller's thread alone nothing can overlap, and a second batch only crowds the cache.
    const BackendInfo& backend = estimator_->backend();
    const bool gpu = backend.backend == Backend::cuda || backend.backend == Backend::hip;
    if (!gpu && backend.threads == 1) finish_all();
  }

  void drain() {
    if (!filling_.empty()) submit();
    finish_all();
  }

  void finish_all() {
    finish_search();
    finish_refinement();
  }

  void finish_search() {
    if (searching_.empty()) return;
    FrameBatch& batch = searching_.front();
    try {
      batch.pending.wait();
      hand_out_fields(batch);
      batch.fields.resize(batch.joints.size());
      batch.pending = estimator_->submit_jointly(batch.joints, batch.fields);
    } catch (...) {
      finish_refinement();
      throw;
    }
    finish_refinement();
    refining_.splice(refining_.end(), searching_);
    if (batch.joints.empty()) finish_refinement();
  }

  void hand_out_fields(FrameBatch& batch) const {
    std::size_t next = 0;
    for (FrameResult& result : batch.results) {
      if (result.frame->skip_search) continue;
      if (options_.bi && searches_both(result)) {
        const Pair &first = batch.pairs[next], &second = batch.pairs[next + 1];
        batch.joints.push_back({first.frame, first.reference, batch.fields[next], second.reference,
                                batch.fields[next + 1]});
      }
      for (auto& reference : result.references) reference.field = std::move(batch.fields[next++]);
    }
    batch.pairs.clear();
  }

  void finish_refinement() {
    if (refining_.empty()) return;
    FrameBatch& batch = refining_.front();
    batch.pending.wait();
    batch.joints.clear();
    for (std::size_t next = 0; FrameResult& result : batch.results) {
      if (options_.bi && searches_both(result)) result.joint = std::move(batch.fields[next++]);
      ready_.push_back(std::move(result));
    }
    refining_.clear();
  }

  Settings settings_;
  Execution execution_;
  SequenceOptions options_;
  std::ranges::minmax_result<int> reach_{};  ///< Of the offsets.
  std::optional<Estimator> estimator_;
  std::optional<PixelWork> pixels_;
  Pool<HeldFrame> held_;
  FrameWindow frames_;
  FrameWindow second_clip_;
  std::int64_t next_ = 0;  ///< The frames before this number have joined a batch.
  Stage filling_;
  Stage searching_;
  Stage refining_;
  std::deque<FrameResult> ready_;
  std::exception_ptr failure_;
};

}  // namespace detail

Sequence::Sequence(const Settings& settings, const Execution& execution, SequenceOptions options)
    : driver_(std::make_unique<detail::Driver>(settings, execution, std::move(options))) {}
Sequence::Sequence(Sequence&&) noexcept = default;
Sequence& Sequence::operator=(Sequence&&) noexcept = default;
Sequence::~Sequence() = default;

void Sequence::push(SequenceFrame frame) { driver_->push(std::move(frame)); }
std::optional<FrameResult> Sequence::take() { return driver_->take(); }
void Sequence::flush() { driver_->flush(); }
void Sequence::finish() { driver_->finish(); }
bool Sequence::wants_reference() const { return driver_->wants_reference(); }
void Sequence::push_reference(SequenceFrame frame) { driver_->push_reference(std::move(frame)); }
void Sequence::finish_references() { driver_->finish_references(); }
const Estimator& Sequence::estimator() const { return driver_->estimator(); }

void rgb_to_luma(const Format& format, const PictureView& rgb, int step, MutablePlaneView luma) {
  using namespace detail;
  check_frame_format(format);
  check_on_host(rgb);
  if (step < 1 || step > 8) reject("the step of RGB is {}; give 1 to 8 samples", step);
  const int bytes = format.sample_bytes();
  for (const PlaneView plane : rgb.planes) {
    check_plane("RGB", plane, (format.size.width - 1) * step + 1, bytes);
  }
  check_plane("luma", {luma.data, luma.stride}, format.size.width, bytes);
  const auto weigh = bytes == 1 ? weigh_colours<std::uint8_t> : weigh_colours<std::uint16_t>;
  weigh(format.size, rgb, step, luma);
}

}  // namespace mvfield
