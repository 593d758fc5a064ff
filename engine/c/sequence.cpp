#include "mvfield/sequence.hpp"

#include <bit>

#include "engine/c/boundary.hpp"
#include "mvfield/sequence.h"

using namespace mvfield;
using namespace mvfield::detail;

struct mvfield_sequence {  // NOLINT(readability-identifier-naming)
  Sequence sequence;
  Execution execution;
  /// Taken, but not yet handed over, because there was no memory to describe it.
  std::optional<FrameResult> next{};
};

namespace {

SequenceOptions sequence_options_of(const mvfield_sequence_options* options) {
  if (options == nullptr) return {};
  const mvfield_sequence_options theirs = read_struct(options, "sequence_options");
  SequenceOptions ours{.second_clip = theirs.second_clip != 0,
                       .bi = theirs.bi != 0,
                       .history = theirs.history,
                       .batch = theirs.batch};
  const auto offsets = array_of(theirs.offsets, theirs.offset_count, "offsets");
  if (!offsets.empty()) ours.offsets.assign(offsets.begin(), offsets.end());
  if (theirs.hints == nullptr) return ours;
  ours.hints = [theirs](std::int64_t frame, std::int64_t reference) {
    const mvfield_hint* first = nullptr;
    const std::size_t count = theirs.hints(theirs.context, frame, reference, &first);
    std::vector<Hint> hints;
    for (const mvfield_hint& hint : array_of(first, count, "hints")) {
      hints.push_back(std::bit_cast<Hint>(hint));
    }
    return hints;
  };
  return ours;
}

/// The caller's pixels, which go back to it with this.
struct Loan {
  void (*release)(void*) = nullptr;
  void* tag = nullptr;

  Loan() = default;
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    if (release != nullptr) release(tag);
  }
};

mvfield_status push_with(void (Sequence::*push)(SequenceFrame), mvfield_sequence* sequence,
                         const mvfield_sequence_frame* frame) {
  return guarded([&] {
    Sequence& ours = required(sequence, "sequence").sequence;
    const mvfield_sequence_frame given = read_struct(frame, "frame");
    const auto loan = given.release != nullptr ? std::make_shared<Loan>() : nullptr;
    (ours.*push)({format_of(given.format), picture_of(given.picture, "picture"), loan, given.tag,
                  given.number, given.skip_search != 0, given.rgb_step});
    if (!loan) return;
    // Only now, so that a frame that is refused stays the caller's.
    loan->release = given.release;
    loan->tag = given.tag;
  });
}

/// A result in the terms of C. Nothing in it moves, since its parts point at each other.
class DescribedResult : public mvfield_result {
 public:
  DescribedResult(const FrameResult& result, const Execution& execution)
      : mvfield_result{}, result_(result), estimator_{result.estimator, execution} {
    for (const auto& reference : result.references) {
      references_.push_back(describe(*reference.frame));
      fields_.push_back(describe(reference.field));
    }
    for (const SharedFrame& other : result.misfits) misfits_.push_back(describe(*other));
    for (const SharedFrame& other : result.history) history_.push_back(describe(*other));
    static_cast<mvfield_result&>(*this) = {.frame = describe(*result.frame),
                                           .estimator = &estimator_,
                                           .references = references_.data(),
                                           .fields = fields_.data(),
                                           .reference_count = references_.size(),
                                           .misfits = misfits_.data(),
                                           .misfit_count = misfits_.size(),
                                           .history = history_.data(),
                                           .history_count = history_.size(),
                                           .joint = describe(result.joint)};
  }

 private:
  struct DescribedFrame {
    mvfield_format format;
    mvfield_picture picture;
    mvfield_sequence_frame frame;
  };

  const mvfield_sequence_frame* describe(const SequenceFrame& given) {
    const auto plane = [](PlaneView view) { return mvfield_plane{view.data, view.stride}; };
    const auto& [size, depth, chroma, interleaved, high_aligned] = given.format;
    const auto& [planes, mask, memory] = given.picture;
    DescribedFrame& ours = frame_storage_.emplace_back();
    ours.format = {sizeof ours.format,       size.width,  size.height, depth,
                   static_cast<int>(chroma), interleaved, high_aligned};
    ours.picture = {sizeof ours.picture,
                    static_cast<int>(memory),
                    {plane(planes[0]), plane(planes[1]), plane(planes[2])},
                    plane(mask)};
    ours.frame = {.struct_size = sizeof ours.frame,
                  .format = &ours.format,
                  .picture = &ours.picture,
                  .tag = given.tag,
                  .number = given.number,
                  .skip_search = given.skip_search};
    return &ours.frame;
  }

  const mvfield_field* describe(const Field& field) {
    if (!field) return nullptr;
    field_storage_.push_back({.estimator = estimator_.estimator,
                              .on_device = estimator_.execution.fields_on_device,
                              .field = field});
    return &field_storage_.back();
  }

  FrameResult result_;
  mvfield_estimator estimator_;
  std::deque<DescribedFrame> frame_storage_;
  std::deque<mvfield_field> field_storage_;
  std::vector<const mvfield_sequence_frame*> references_;
  std::vector<const mvfield_sequence_frame*> misfits_;
  std::vector<const mvfield_sequence_frame*> history_;
  std::vector<const mvfield_field*> fields_;
};

}  // namespace

mvfield_status mvfield_sequence_create(const mvfield_options* options,
                                       const mvfield_sequence_options* sequence_options,
                                       mvfield_sequence** sequence) {
  return create(sequence, "sequence", [&] {
    const auto [settings, execution] = options ? *options : mvfield_options{};
    return mvfield_sequence{Sequence(settings, execution, sequence_options_of(sequence_options)),
                            execution};
  });
}

void mvfield_sequence_free(mvfield_sequence* sequence) { delete sequence; }

mvfield_status mvfield_sequence_push(mvfield_sequence* sequence,
                                     const mvfield_sequence_frame* frame) {
  return push_with(&Sequence::push, sequence, frame);
}

mvfield_status mvfield_sequence_take(mvfield_sequence* sequence, const mvfield_result** result) {
  return guarded([&] {
    required(result, "result") = nullptr;
    auto& [ours, execution, next] = required(sequence, "sequence");
    if (!next) next = ours.take();
    if (next) *result = new DescribedResult(*next, execution);
    next.reset();
  });
}

void mvfield_result_free(const mvfield_result* result) {
  delete static_cast<const DescribedResult*>(result);
}

mvfield_status mvfield_sequence_flush(mvfield_sequence* sequence) {
  return guarded([&] { required(sequence, "sequence").sequence.flush(); });
}

mvfield_status mvfield_sequence_finish(mvfield_sequence* sequence) {
  return guarded([&] { required(sequence, "sequence").sequence.finish(); });
}

bool mvfield_sequence_wants_reference(const mvfield_sequence* sequence) {
  return sequence != nullptr && sequence->sequence.wants_reference();
}

mvfield_status mvfield_sequence_push_reference(mvfield_sequence* sequence,
                                               const mvfield_sequence_frame* frame) {
  return push_with(&Sequence::push_reference, sequence, frame);
}

mvfield_status mvfield_sequence_finish_references(mvfield_sequence* sequence) {
  return guarded([&] { required(sequence, "sequence").sequence.finish_references(); });
}
