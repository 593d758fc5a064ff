#include "io/video/display.hpp"

#include <cmath>

#include "io/files/text.hpp"

namespace mvfield::io {
namespace {

double aspect_of(const VideoInfo& info) {
  const auto [across, down] = info.sample_aspect;
  return across > 0 && down > 0 ? 1.0 * across / down : 1;
}

/// The codes of H.273 that a reader assumes, or that look much like those.
bool is_ordinary_gamut(int primaries) { return primaries <= 7; }
bool is_ordinary_gamma(int transfer) { return transfer <= 7 || (transfer >= 13 && transfer <= 15); }

bool loses_siting(const Format& format, Siting source, Siting kept) {
  if (format.chroma != Chroma::yuv420 || source == Siting::unknown) return false;
  return source != (kept == Siting::unknown ? Siting::left : kept);
}

}  // namespace

std::vector<std::string> note_losses(const std::string& path, const Format& format,
                                     const VideoInfo& source, const VideoInfo& kept) {
  std::string lost;
  const auto check = [&](bool is_lost, const char* what) {
    if (is_lost) lost += text("{}{}", lost.empty() ? "" : ", ", what);
  };
  const bool colour = format.chroma != Chroma::none;
  check(source.display_matrix && !kept.display_matrix, "rotation");
  check(has_fields(source) && kept.interlacing != source.interlacing, "field order (interlacing)");
  check(std::abs(aspect_of(kept) / aspect_of(source) - 1) > 0.005, "pixel aspect ratio");
  check(colour && !is_bt601(source.matrix) && kept.matrix != source.matrix, "colour matrix");
  check(source.range != ColourRange::unknown &&
            is_full_range(source, format) != is_full_range(kept, format),
        "colour range");
  check(colour && !is_ordinary_gamut(source.primaries) && kept.primaries != source.primaries,
        "colour primaries");
  check(!is_ordinary_gamma(source.transfer) && kept.transfer != source.transfer, "transfer curve");
  check(loses_siting(format, source.siting, kept.siting), "chroma position");
  check((source.mastering && !kept.mastering) || (source.light_level && !kept.light_level),
        "HDR mastering data");
  if (lost.empty()) return {};
  return {text("{} does not record the source's {}, so it may show differently", path, lost)};
}

std::vector<std::string> note_extras(const std::string& path, const Extras& extras,
                                     bool holds_tracks) {
  std::vector<std::string> notes;
  if (!extras.wanted) return notes;
  if (!extras.kinds.empty() && (!holds_tracks || extras.source.empty())) {
    notes.push_back(text("{} lacks the source's {}; {}", path, listed(extras.kinds),
                         holds_tracks ? "only a local file can be read twice, so name one"
                                      : "it holds only pictures, unlike .mkv or .mp4"));
  }
  if (!extras.uncopiable.empty()) {
    notes.push_back(text("{} lacks the source's {}", path, listed(extras.uncopiable)));
  }
  return notes;
}

void Cadence::add(const Timing& time) {
  const auto frame = static_cast<double>(frames_++);
  if (!time.start || time_base_.denominator == 0) return;
  const double shown = static_cast<double>(*time.start) * time_base_.numerator /
                       time_base_.denominator * rate_.numerator / rate_.denominator;
  if (!origin_) origin_ = shown - frame;
  drifts_ |= std::abs(shown - *origin_ - frame) > 0.99;
}

void Cadence::note_drift(const std::string& path, std::vector<std::string>& notes) const {
  if (!drifts_) return;
  notes.push_back(
      text("{} does not record the source's uneven frame times, so its duration may differ", path));
}

Format widely_read(const Format& format) {
  Format wide{format.size, format.depth, format.chroma};
  if (wide.depth > 10) wide.depth += wide.depth % 2;
  if (wide.depth == 14 && wide.chroma == Chroma::none) wide.depth = 16;
  if (wide.depth > 8 && wide.chroma == Chroma::yuv411) wide.chroma = Chroma::yuv422;
  return wide;
}

}  // namespace mvfield::io
