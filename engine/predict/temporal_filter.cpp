// Drives the temporal filter: keeps the frames, finds their shots, and has each one blended.
#include <algorithm>
#include <cmath>
#include <deque>

#include "engine/analysis/novelty.hpp"
#include "engine/checks.hpp"
#include "engine/engine.hpp"
#include "engine/pixels.hpp"
#include "engine/predict/blend.hpp"
#include "engine/predict/temporal_rules.hpp"
#include "mvfield/pixels.hpp"
#include "search/text.hpp"

namespace mvfield {
namespace detail {
namespace {

/// Below this noise, in 8-bit levels, no sample of 8 bits would change.
constexpr double kLeastSigma = 0.1;

Format blended_format(const Format& format) {
  return {format.size, std::min(format.depth, kernels::kBlendDepth), format.chroma};
}

}  // namespace

/// What an encoder will make of a frame, and so how much later frames will lean on it.
enum class Role : std::uint8_t { untouched, anchor, key };

/// A frame in the forms that the filter needs. Usually all three are the same pixels.
struct Member {
  SequenceFrame pushed;  ///< Without an owner, its picture is gone.
  OwnedPicture plain{};  ///< Planar, in the low bits, and where the back end works.
  OwnedPicture top{};    ///< The same in blended_format().
  std::vector<std::uint8_t> strengths{};
  Role role = Role::anchor;

  /// Until it is known whether a cut lies between them.
  std::shared_ptr<const Member> previous{};
  std::shared_ptr<const NoveltyMeter> meter{};
  bool starts_shot = false;
};

using SharedMember = std::shared_ptr<Member>;

}  // namespace detail

using detail::Member;
using detail::Role;
using detail::SharedMember;

class TemporalFilter::State {
 public:
  State(const TemporalOptions& options, const Execution& execution)
      : options_(options), execution_(execution), settings_(detail::search_for(options.purpose)) {
    detail::check_temporal(options);
    detail::check_execution(execution, resolved(settings_));
    execution_.fields_on_device = false;
    offsets_ = detail::offsets_for(options);
  }

  int delay() const { return std::ranges::max(offsets_); }

  const Estimator& estimator() const {
    if (!sequence_) detail::reject("the filter has no estimator yet; push a frame first");
    return sequence_->estimator();
  }

  void push(SequenceFrame frame, std::span<const std::uint8_t> strengths) {
    check(frame, strengths);
    if (!sequence_) start(frame.format);
    if (window_.empty()) first_number_ = frame.number;
    const SharedMember member = hold(frame);
    member->strengths.assign(strengths.begin(), strengths.end());
    link(*member);
    // The sequence may ask about this frame before it returns.
    window_.push_back(member);
    try {
      sequence_->push(
          {member->top.format, member->top.view, member, member.get(), member->pushed.number});
    } catch (...) {
      window_.pop_back();
      throw;
    }
  }

  std::optional<FilteredFrame> take() {
    if (ready_.empty() && sequence_) filter_finished();
    if (ready_.empty()) return std::nullopt;
    std::optional filtered(std::move(ready_.front()));
    ready_.pop_front();
    return filtered;
  }

  void flush() {
    if (sequence_) sequence_->flush();
  }

  void finish() {
    finished_ = true;
    if (sequence_) sequence_->finish();
  }

 private:
  bool prefilters() const { return options_.purpose == Purpose::prefilter; }
  kernels::Executor& executor() const { return *detail::Engine::core_of(*first_)->executor; }

  void check(SequenceFrame& frame, std::span<const std::uint8_t> strengths) const {
    if (finished_) detail::reject("the clip is finished; start a new filter for more frames");
    if (frame.rgb_step != 0) detail::reject("the temporal filter takes no RGB; convert it to YUV");
    detail::check_frame_format(frame.format);
    detail::check_picture(frame.picture, frame.format, frame.format.chroma != Chroma::none);
    detail::check_strengths(strengths, frame.format.size);
    if (frame.number == 0 && !window_.empty()) frame.number = window_.back()->pushed.number + 1;
  }

  void start(const Format& format) {
    first_.emplace(detail::blended_format(format), settings_, execution_);
    pixels_ = PixelWork(*first_);
    execution_.backend = first_->backend().backend;
    const bool gpu = execution_.backend == Backend::cuda || execution_.backend == Backend::hip;
    memory_ = gpu ? Memory::device : Memory::host;
    // A GPU's frames are blended side by side, so that one's waits are filled by the others.
    constexpr int kFramesOnAGpu = 8;
    sequence_.emplace(
        settings_, execution_,
        SequenceOptions{
            .offsets = offsets_,
            .batch = gpu ? std::max(first_->batch_size(), 2 * options_.radius * kFramesOnAGpu) : 0,
            .estimator = first_,
            .wants = [this](auto frame, auto reference) { return wants(frame, reference); }});
  }

  SharedMember hold(const SequenceFrame& frame) const {
    const auto member = std::make_shared<Member>(Member{frame});
    const Format planar{frame.format.size, frame.format.depth, frame.format.chroma};
    const bool in_place = (frame.picture.memory == Memory::device) == (memory_ == Memory::device);
    member->plain = frame.owner && in_place && frame.format == planar
                        ? OwnedPicture{planar, frame.picture}
                        : pixels_.copy(frame.format, frame.picture, memory_);
    member->top = planar.depth > kernels::kBlendDepth ? top_bits(member->plain) : member->plain;
    return member;
  }

  OwnedPicture top_bits(const OwnedPicture& plain) const {
    OwnedPicture top = pixels_.make(detail::blended_format(plain.format), memory_);
    std::vector<kernels::PlaneCopy> copies(plain.format.chroma == Chroma::none ? 1 : 3);
    for (int i = 0; i < std::ssize(copies); ++i) {
      copies[i] = {detail::component_of(plain.format, plain.view, i), top.planes[i].data};
      copies[i].from.shift = plain.format.depth - top.format.depth;
    }
    detail::kernels_for(&executor(), {&plain.view, 1}).copy(copies);
    top.view.mask = plain.view.mask;
    return top;
  }

  /// A prefilter must know of a cut at once, since the encoder starts its groups anew there.
  void link(Member& member) {
    const Member* last = window_.empty() ? nullptr : window_.back().get();
    const bool follows = last != nullptr && last->plain.format == member.plain.format &&
                         last->pushed.number + 1 == member.pushed.number;
    if (!follows)
      meter_ = std::make_shared<detail::NoveltyMeter>(member.top.format.size, execution_);
    member.meter = meter_;
    member.starts_shot = !follows;
    if (follows) member.previous = window_.back();
    if (prefilters()) {
      find_cut(member);
      if (member.starts_shot) shot_ = member.pushed.number;
      const bool anchors = (member.pushed.number - shot_) % options_.period == 0;
      member.role = member.starts_shot ? Role::key : (anchors ? Role::anchor : Role::untouched);
    }
    if (member.pushed.skip_search) member.role = Role::untouched;
  }

  /// A flash counts too, since nothing is blended across it.
  void find_cut(Member& member) const {
    if (!member.previous) return;
    const std::array both{member.previous->top.view, member.top.view};
    const auto small =
        detail::thumbnails_of(member.top.format, both, detail::kernels_for(&executor(), both));
    member.starts_shot = member.meter->measure(small[1], small[0]).is_high();
    member.previous.reset();
  }

  auto place_of(std::int64_t number) const {
    return std::ranges::lower_bound(window_, number, {},
                                    [](const SharedMember& one) { return one->pushed.number; });
  }

  /// As far as is known yet.
  bool share_a_shot(std::int64_t first, std::int64_t second) const {
    return std::none_of(place_of(std::min(first, second)) + 1,
                        place_of(std::max(first, second)) + 1,
                        [](const SharedMember& member) { return member->starts_shot; });
  }

  bool wants(std::int64_t frame, std::int64_t reference) const {
    const Role role = (*place_of(frame))->role;
    if (role == Role::untouched || !share_a_shot(frame, reference)) return false;
    if (!prefilters()) return true;
    return std::ranges::count(prefilter_offsets(role == Role::key), reference - frame) > 0;
  }

  void filter_finished() {
    std::vector<FrameResult> results;
    try {
      while (auto result = sequence_->take()) results.push_back(std::move(*result));
    } catch (...) {
      if (results.empty()) throw;  // Otherwise the sequence throws it again, after these.
    }
    if (results.empty()) return;
    const std::int64_t last = results.back().frame->number;
    std::vector<SharedMember> unsure;
    std::copy_if(window_.cbegin(), place_of(last + delay() + 1), std::back_inserter(unsure),
                 [](const SharedMember& member) { return member->previous != nullptr; });
    executor().spread(static_cast<int>(unsure.size()), [&](int i) { find_cut(*unsure[i]); });
    std::vector<FilteredFrame> filtered(results.size());
    executor().spread(static_cast<int>(results.size()),
                      [&](int i) { filtered[i] = filter(results[i]); });
    std::ranges::move(filtered, std::back_inserter(ready_));
    window_.erase(window_.cbegin(), place_of(last + 1 + std::ranges::min(offsets_)));
  }

  std::array<double, 3> levels_for(const FrameResult& result, const Member& member,
                                   const detail::FrameBlend& blend) const {
    if (member.role == Role::untouched) return {};
    if (prefilters()) {
      const double step = detail::mostly_repeats(result) ? 0 : std::exp2((options_.crf - 4) / 6);
      return {step, step, step};
    }
    if (!options_.sigma) return blend.measure_noise();
    const double chroma = member.plain.format.chroma == Chroma::none ? 0 : *options_.sigma;
    return {*options_.sigma, chroma, chroma};
  }

  FilteredFrame filter(const FrameResult& result) const {
    const Member& member = *static_cast<const Member*>(result.frame->tag);
    const std::int64_t number = member.pushed.number;
    FilteredFrame filtered{.frame = member.pushed,
                           .scene_cut = member.starts_shot && number != first_number_};
    if (member.role == Role::untouched && member.pushed.owner) return filtered;
    std::vector<std::vector<Vector>> vectors;
    std::vector<BlendSource> neighbours;
    for (const auto& [reference, field, hints] : result.references) {
      if (!share_a_shot(number, reference->number)) continue;
      field.best().copy_vectors(vectors.emplace_back(field.grid().count()));
      neighbours.push_back({reference->picture, vectors.back(),
                            prefilters() ? prefilter_weight(reference->number - number) : 1});
    }
    const detail::FrameBlend blend(*first_, member.top.format, member.top.view, neighbours);
    const auto strengths =
        prefilters() ? detail::by_leaning(member.strengths, result) : member.strengths;
    const Blending blending{options_.purpose, levels_for(result, member, blend), strengths};
    const bool changes = std::ranges::max(blending.levels) >= detail::kLeastSigma;
    if (!prefilters()) filtered.sigma = blending.levels;
    if (changes) filtered.neighbours = static_cast<int>(neighbours.size());
    if (changes || !member.pushed.owner) write(blend, blending, member, filtered.frame);
    return filtered;
  }

  /// Gives the frame new planes, laid out as its own were.
  void write(const detail::FrameBlend& blend, const Blending& blending, const Member& member,
             SequenceFrame& frame) const {
    const Format& format = frame.format;
    const auto laid_out = [&](Memory memory) {
      OwnedPicture picture = pixels_.make(format, memory);
      if (format.interleaved_chroma)
        picture.view.planes[1].stride *= 2, picture.view.planes[2] = {};
      return picture;
    };
    OwnedPicture ours = laid_out(memory_);
    blend.write(blending, member.plain.view, format, ours.view);
    if (memory_ == Memory::device && frame.picture.memory != Memory::device) {
      const OwnedPicture there = std::exchange(ours, laid_out(Memory::pinned));
      std::vector<kernels::PlaneCopy> copies;
      for (int i = 0; i < 3 && there.view.planes[i].data != nullptr; ++i) {
        copies.push_back({detail::plane_of(format, there.view, i), ours.planes[i].data});
      }
      detail::device_kernels(&executor()).copy(copies);
      ours.view.memory = frame.picture.memory;
    }
    frame.picture = ours.view;
    frame.owner = std::make_shared<std::array<std::shared_ptr<const void>, 2>>(
        std::array{std::move(ours.owner), std::move(frame.owner)});
  }

  TemporalOptions options_;
  Execution execution_;
  Settings settings_;
  std::vector<int> offsets_;
  std::optional<Estimator> first_;  ///< Its back end blends frames of every format.
  PixelWork pixels_;
  Memory memory_ = Memory::host;  ///< Where that works.
  std::shared_ptr<const detail::NoveltyMeter> meter_;
  std::deque<SharedMember> window_;
  std::int64_t first_number_ = 0;
  std::int64_t shot_ = 0;  ///< The number of the latest one's first frame.
  bool finished_ = false;
  std::optional<Sequence> sequence_;
  std::deque<FilteredFrame> ready_;
};

TemporalFilter::TemporalFilter(const TemporalOptions& options, const Execution& execution)
    : state_(std::make_unique<State>(options, execution)) {}
TemporalFilter::TemporalFilter(TemporalFilter&&) noexcept = default;
TemporalFilter& TemporalFilter::operator=(TemporalFilter&&) noexcept = default;
TemporalFilter::~TemporalFilter() = default;

void TemporalFilter::push(SequenceFrame frame, std::span<const std::uint8_t> strengths) {
  state_->push(std::move(frame), strengths);
}
std::optional<FilteredFrame> TemporalFilter::take() { return state_->take(); }
void TemporalFilter::flush() { state_->flush(); }
void TemporalFilter::finish() { state_->finish(); }
const Estimator& TemporalFilter::estimator() const { return state_->estimator(); }
int TemporalFilter::delay() const { return state_->delay(); }

}  // namespace mvfield
