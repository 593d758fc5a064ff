#include "mvfield/temporal.hpp"

#include "engine/c/frames.hpp"
#include "mvfield/temporal.h"

struct mvfield_temporal {  // NOLINT(readability-identifier-naming)
  mvfield::TemporalFilter filter;
  /// Taken, but not yet handed over, because there was no memory to describe it.
  std::optional<mvfield::FilteredFrame> next{};
};

namespace mvfield::detail {
namespace {

class DescribedFiltered : public mvfield_filtered {
 public:
  explicit DescribedFiltered(const FilteredFrame& ours)
      : mvfield_filtered{nullptr,
                         {ours.sigma[0], ours.sigma[1], ours.sigma[2]},
                         ours.neighbours,
                         ours.scene_cut},
        owner_(ours.frame.owner),
        described_(ours.frame) {
    frame = &described_.frame;
  }

 private:
  std::shared_ptr<const void> owner_;
  DescribedFrame described_;
};

mvfield_temporal temporal_for(const mvfield_options* options, const TemporalOptions& ours) {
  return {TemporalFilter(ours, options != nullptr ? options->execution : Execution{})};
}

}  // namespace
}  // namespace mvfield::detail

using namespace mvfield;
using namespace mvfield::detail;

mvfield_status mvfield_denoiser_create(const mvfield_options* options,
                                       const mvfield_denoise_options* denoise_options,
                                       mvfield_temporal** filter) {
  return create(filter, "filter", [&] {
    const auto theirs = denoise_options != nullptr ? read_struct(denoise_options, "denoise_options")
                                                   : mvfield_denoise_options{};
    TemporalOptions ours;
    if (theirs.sigma != 0) ours.sigma = theirs.sigma;
    if (theirs.radius != 0) ours.radius = theirs.radius;
    return temporal_for(options, ours);
  });
}

mvfield_status mvfield_prefilter_create(const mvfield_options* options,
                                        const mvfield_prefilter_options* prefilter_options,
                                        mvfield_temporal** filter) {
  return create(filter, "filter", [&] {
    const auto theirs = read_struct(prefilter_options, "prefilter_options");
    TemporalOptions ours{.purpose = Purpose::prefilter, .crf = theirs.crf};
    if (theirs.period != 0) ours.period = theirs.period;
    return temporal_for(options, ours);
  });
}

void mvfield_temporal_free(mvfield_temporal* filter) { delete filter; }

mvfield_status mvfield_temporal_push(mvfield_temporal* filter, const mvfield_sequence_frame* frame,
                                     const uint8_t* strengths, size_t strength_count) {
  return guarded([&] {
    TemporalFilter& ours = required(filter, "filter").filter;
    lend(frame, [&](SequenceFrame lent) {
      ours.push(std::move(lent), array_of(strengths, strength_count, "strengths"));
    });
  });
}

mvfield_status mvfield_temporal_take(mvfield_temporal* filter, const mvfield_filtered** filtered) {
  return guarded([&] {
    required(filtered, "filtered") = nullptr;
    auto& [ours, next] = required(filter, "filter");
    if (!next) next = ours.take();
    if (next) *filtered = new DescribedFiltered(*next);
    next.reset();
  });
}

void mvfield_filtered_free(const mvfield_filtered* filtered) {
  delete static_cast<const DescribedFiltered*>(filtered);
}

mvfield_status mvfield_temporal_flush(mvfield_temporal* filter) {
  return guarded([&] { required(filter, "filter").filter.flush(); });
}

mvfield_status mvfield_temporal_finish(mvfield_temporal* filter) {
  return guarded([&] { required(filter, "filter").filter.finish(); });
}
