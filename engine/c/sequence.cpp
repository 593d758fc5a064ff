#include "mvfield/sequence.hpp"

#include <bit>

#include "engine/c/frames.hpp"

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

mvfield_status push_with(void (Sequence::*push)(SequenceFrame), mvfield_sequence* sequence,
                         const mvfield_sequence_frame* frame) {
  return guarded([&] {
    Sequence& ours = required(sequence, "sequence").sequence;
    lend(frame, [&](SequenceFrame lent) { (ours.*push)(std::move(lent)); });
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
  const mvfield_sequence_frame* describe(const SequenceFrame& given) {
    return &frame_storage_.emplace_back(given).frame;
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
