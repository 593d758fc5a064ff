
#include "tools/me-encode/x265/parameters.hpp"

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>
#include <utility>

#include "io/files/text.hpp"

namespace mvfield::encode {
namespace {

int colour_space(const Format& format) {
  switch (format.chroma) {
    case Chroma::none: return X265_CSP_I400;
    case Chroma::yuv420: return X265_CSP_I420;
    case Chroma::yuv422: return X265_CSP_I422;
    case Chroma::yuv444: return X265_CSP_I444;
    case Chroma::yuv411: break;
  }
  io::fail("HEVC cannot hold {}; convert the video to 4:2:2", io::describe(format));
}

/// x265 codes a picture that is one tree wide wrongly, and a lower one not at all.
void fit_trees(const Format& format, x265_param& parameters) {
  constexpr int kLeastTree = 16;
  const auto [width, height] = format.size;
  if (width % (1 << format.chroma_shift_x()) != 0 || height % (1 << format.chroma_shift_y()) != 0) {
    io::fail("HEVC cannot hold {}; crop the video to even sides, or convert it to 4:4:4",
             io::describe(format));
  }
  const int room = std::min(width - 1, height);
  if (room < kLeastTree) {
    io::fail("x265 cannot code {}; pad the video to 18x16 or more", io::describe(format));
  }
  parameters.maxCUSize =
      std::min(parameters.maxCUSize, std::bit_floor(static_cast<unsigned>(room)));
  parameters.maxTUSize = std::min(parameters.maxTUSize, parameters.maxCUSize);
}

std::string joined(const char* const* names) {
  std::string all = *names;
  while (*++names != nullptr) all += io::text(", {}", *names);
  return all;
}

void apply_preset(const x265_api& api, const Request& request, x265_param& parameters) {
  if (api.param_default_preset(&parameters, request.preset.c_str(), nullptr) < 0) {
    io::reject("--preset cannot be '{}'; choose from {}", io::printable(request.preset),
               joined(x265_preset_names));
  }
  if (request.tune.empty()) return;
  if (api.param_default_preset(&parameters, request.preset.c_str(), request.tune.c_str()) < 0) {
    io::reject("--tune cannot be '{}'; choose from {}", io::printable(request.tune),
               joined(x265_tune_names));
  }
}

/// What each of x265's presets asks of us.
struct Level {
  Effort effort;
  unsigned merge_candidates;
  unsigned transform_depth;
  bool rdoq;  ///< x265 leaves it to its slow presets, but our search leaves the time for it.
  /// Steps of QP that give x265's quality at a CRF: with the tune psnr or ssim, and with none.
  std::array<double, 2> calibration;
};

// clang-format off
constexpr std::array<Level, 10> kLevels{{
    // Effort                             merges  depth  RDOQ   calibration
    {{1, 1, 1, 1, false, 2, false, 1.6F}, 2,      1,     false, {0.7, 0.6}},    // ultrafast
    {{1, 1, 1, 1, false, 2, false, 1.4F}, 2,      1,     false, {-0.6, -0.7}},  // superfast
    {{1, 2, 1, 1, false, 2, false, 1.4F}, 2,      1,     false, {-0.3, -0.2}},  // veryfast
    {{1, 2, 1, 2, false, 2, false, 1.3F}, 2,      1,     false, {-0.3, -0.2}},  // faster
    {{1, 2, 1, 2, true,  4, false, 1.3F}, 3,      1,     false, {-0.6, -0.5}},  // fast
    {{1, 2, 1, 2, true,  4, false, 1.2F}, 3,      2,     true,  {-0.4, -0.3}},  // medium
    {{2, 3, 1, 3, true,  8, true,  0.8F}, 4,      2,     true,  {-1.5, -1.4}},  // slow
    {{3, 4, 2, 4, true,  8, true,  0.6F}, 5,      3,     true,  {-1.9, -1.8}},  // slower
    {{5, 5, 2, 8, true,  8, true,  0.4F}, 5,      3,     true,  {-1.9, -1.8}},  // veryslow
    {{5, 5, 2, 8, true,  8, true,  0.3F}, 5,      4,     true,  {-1.9, -1.8}},  // placebo
}};
// clang-format on

const Level& level_of(const Request& request) {
  const auto* name =
      std::ranges::find(x265_preset_names, x265_preset_names + kLevels.size(), request.preset);
  return kLevels.at(name != x265_preset_names + kLevels.size() ? name - x265_preset_names
                                                               : std::stoi(request.preset));
}

void apply_level(const Level& level, const Request& request, x265_param& parameters) {
  constexpr int kMostBFrames = 7, kLimitByNeighbours = 4;
  // The planner takes a long group only where it pays.
  if (parameters.bframes > 0) parameters.bframes = kMostBFrames;
  parameters.maxNumMergeCand = level.merge_candidates;
  if (parameters.tuQTMaxInterDepth < level.transform_depth) {
    parameters.tuQTMaxInterDepth = level.transform_depth;
    parameters.limitTU = kLimitByNeighbours;
  }
  if (level.rdoq && request.tune != "grain") parameters.rdoqLevel = 2;
  // Our decisions look at luma alone, which leaves chroma a little worse than x265's do.
  if (parameters.internalCsp != X265_CSP_I444) parameters.cbQpOffset = parameters.crQpOffset = -1;
}

/// What x265's own rate control gives a P frame before any offset, so that a CRF means about the
/// same here. Frames that are shown for less time get a higher QP.
double base_qp(const x265_param& preset, const Level& level) {
  const double compression = 1 - preset.rc.qCompress;
  const double seconds = std::clamp(1.0 * preset.fpsDenom / preset.fpsNum, 0.01, 1.0);
  // x265 takes 13.5. We find more to propagate, and so need a higher start for the same quality.
  const double propagation = preset.rc.cuTree ? 18.5 : 0;
  return preset.rc.rfConstant + compression * (propagation + 6 * std::log2(0.04 / seconds)) +
         level.calibration[preset.psyRd > 0 ? 1 : 0];
}

/// Steps of QP for a doubling of what depends on a block, at a qcomp of 0. x265 takes 5.
constexpr double kPropagation = 5.6;

Rules rules_of(const x265_param& preset, const Request& request, const Level& level) {
  const auto min_unit = static_cast<int>(preset.minCUSize);
  const auto padded = [&](int side) { return (side + min_unit - 1) / min_unit * min_unit; };
  const auto& rc = preset.rc;
  Rules rules{
      .size = {padded(preset.sourceWidth), padded(preset.sourceHeight)},
      .max_unit = static_cast<int>(preset.maxCUSize),
      .min_unit = min_unit,
      .qp_group = static_cast<int>(std::min(rc.qgSize, preset.maxCUSize)),
      .references = preset.maxNumReferences,
      .b_frames = preset.bframes,
      .pyramid = preset.bBPyramid && preset.bframes > 1,
      .key_interval = preset.keyframeMax > 0 ? preset.keyframeMax : INT_MAX,
      .lookahead = rc.cuTree ? preset.lookaheadDepth : 0,
      .merge_candidates = static_cast<int>(preset.maxNumMergeCand),
      .weights = preset.bEnableWeightedPred != 0,
      .intra_in_b = preset.bIntraInBFrames != 0,
      .rectangles = preset.bEnableRectInter != 0,
      .adaptive_mode = rc.aqMode,
      .adaptive_strength = rc.aqMode != X265_AQ_NONE ? rc.aqStrength : 0,
      .propagation_strength = kPropagation * (1 - rc.qCompress),
      .base_qp = base_qp(preset, level),
      .effort = level.effort,
      .rate = {1e3 * rc.bitrate, 1e3 * rc.vbvMaxBitrate, 1e3 * rc.vbvBufferSize, rc.vbvBufferInit}};
  const bool suits_filter = request.tune != "grain" && rules.lookahead > 0;
  if (!request.prefilter.value_or(suits_filter)) rules.effort.filter_neighbours = 0;
  return rules;
}

void load_analysis(x265_param& parameters) {
  set_text(parameters.analysisLoad, "memory");  // Any name turns it on, and none is opened.
  parameters.bUseAnalysisFile = 0;
  parameters.analysisLoadReuseLevel = 10;  // No other level reads vectors.
  parameters.interRefine = 0;              // It codes our motion as given, and searches for none.
  parameters.intraRefine = 3;              // It chooses the intra directions.
  // Frames then go in coding order, and x265 spends no time on estimates of its own.
  parameters.bDisableLookahead = 1;
  parameters.bOpenGOP = 0;
  // Only with these does it read a QP for each unit.
  auto& rc = parameters.rc;
  rc.rateControlMode = X265_RC_CRF;
  rc.cuTree = 1;
  parameters.lookaheadDepth = parameters.bframes + 1;
  // It still chooses the stream's level by the bit rate.
  rc.bitrate = std::max(rc.bitrate, std::exchange(rc.vbvMaxBitrate, 0));
  rc.vbvBufferSize = 0;
  // Each frame is decided against its references, once they are complete.
  parameters.frameNumThreads = 1;
}

}  // namespace

const x265_api& api_for(const Format& format) {
  const int depth = format.depth + format.depth % 2;
  const x265_api* api = depth <= 12 ? x265_api_get(depth) : nullptr;
  if (api == nullptr) {
    io::fail("this x265 cannot code {}; use --output-depth for fewer bits", io::describe(format));
  }
  return *api;
}

EncoderSettings settings_for(const x265_api& api, const Request& request, const Format& format,
                             const io::VideoInfo& info) {
  EncoderSettings settings{.info = info};
  x265_param& parameters = settings.parameters;
  apply_preset(api, request, parameters);
  const Level& level = level_of(request);
  parameters.logLevel = X265_LOG_NONE;
  parameters.bEmitInfoSEI = 0;
  parameters.internalCsp = colour_space(format);
  parameters.sourceWidth = format.size.width;
  parameters.sourceHeight = format.size.height;
  apply_level(level, request, parameters);
  apply_options(api, request, settings);
  if (request.lookahead > 0 && !parameters.rc.cuTree) {
    io::reject("--tune {} does not look ahead; drop it, or --lookahead", request.tune);
  }
  fit_trees(format, parameters);
  exchange_tags(api, request, settings);
  settings.rules = rules_of(parameters, request, level);
  load_analysis(parameters);
  return settings;
}

}  // namespace mvfield::encode
