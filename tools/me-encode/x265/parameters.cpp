
#include "tools/me-encode/x265/parameters.hpp"

#include <algorithm>
#include <cmath>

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

void check_size(const Format& format, int tree) {
  const auto [width, height] = format.size;
  if (width % (1 << format.chroma_shift_x()) != 0 || height % (1 << format.chroma_shift_y()) != 0) {
    io::fail("HEVC cannot hold {}; crop the video to even sides, or convert it to 4:4:4",
             io::describe(format));
  }
  if (std::min(width, height) < tree) {
    io::fail("x265 cannot code {} with this preset; pad the video to {}x{} or more",
             io::describe(format), tree, tree);
  }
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

void describe_video(const io::VideoInfo& info, x265_param& parameters) {
  using io::kUnspecified;
  parameters.fpsNum = info.frame_rate.numerator;
  parameters.fpsDenom = info.frame_rate.denominator;
  auto& vui = parameters.vui;
  const auto [across, down] = info.sample_aspect;
  if (across > 0) {
    vui.aspectRatioIdc = X265_EXTENDED_SAR;
    vui.sarWidth = across;
    vui.sarHeight = down;
  }
  vui.matrixCoeffs = info.matrix;
  vui.colorPrimaries = info.primaries;
  vui.transferCharacteristics = info.transfer;
  vui.bEnableColorDescriptionPresentFlag = info.matrix != kUnspecified ||
                                           info.primaries != kUnspecified ||
                                           info.transfer != kUnspecified;
  vui.bEnableVideoFullRangeFlag = info.range == io::ColourRange::full;
  vui.bEnableVideoSignalTypePresentFlag =
      vui.bEnableColorDescriptionPresentFlag || info.range != io::ColourRange::unknown;
  if (parameters.internalCsp == X265_CSP_I420 && info.siting > io::Siting::left) {
    vui.bEnableChromaLocInfoPresentFlag = 1;
    vui.chromaSampleLocTypeTopField = static_cast<int>(info.siting) - 1;
    vui.chromaSampleLocTypeBottomField = vui.chromaSampleLocTypeTopField;
  }
}

/// What x265's own rate control gives a P frame before any offset, so that a CRF means about the
/// same here. Frames that are shown for less time get a higher QP.
double base_qp(const x265_param& preset) {
  const double compression = 1 - preset.rc.qCompress;
  const double seconds = std::clamp(1.0 * preset.fpsDenom / preset.fpsNum, 0.01, 1.0);
  // x265 takes 13.5. We find more to propagate, and so need a higher start for the same quality.
  const double propagation = preset.rc.cuTree ? 18.5 : 0;
  return preset.rc.rfConstant + compression * (propagation + 6 * std::log2(0.04 / seconds));
}

}  // namespace

io::VideoInfo signalled(io::VideoInfo info) {
  // The standard reserves code 3, and x265 refuses it, and any that is newer than itself.
  const auto known = [](int code, int last) {
    return code == 3 || code > last ? io::kUnspecified : code;
  };
  info.matrix = known(info.matrix, 14);
  info.primaries = known(info.primaries, 12);
  info.transfer = known(info.transfer, 18);
  auto& [across, down] = info.sample_aspect;
  const int divisor = std::max(across, down) / (UINT16_MAX + 1) + 1;
  info.sample_aspect = {across / divisor, down / divisor};
  if (across == 0 || down == 0) info.sample_aspect = {};
  info.interlacing = 'p';
  info.display_matrix.reset();
  return info;
}

const x265_api& api_for(const Format& format) {
  const int depth = format.depth + format.depth % 2;
  const x265_api* api = depth <= 12 ? x265_api_get(depth) : nullptr;
  if (api == nullptr) {
    io::fail("this x265 cannot code {}; convert the video to fewer bits", io::describe(format));
  }
  return *api;
}

x265_param preset_parameters(const x265_api& api, const Request& request, const Format& format,
                             const io::VideoInfo& info) {
  x265_param parameters{};
  apply_preset(api, request, parameters);
  if (request.lookahead > 0 && !parameters.rc.cuTree) {
    io::reject("--tune {} does not look ahead; drop it, or --lookahead", request.tune);
  }
  parameters.internalCsp = colour_space(format);
  check_size(format, static_cast<int>(parameters.maxCUSize));
  parameters.sourceWidth = format.size.width;
  parameters.sourceHeight = format.size.height;
  parameters.rc.rfConstant = request.crf;
  parameters.logLevel = X265_LOG_NONE;
  parameters.bEmitInfoSEI = 0;
  describe_video(signalled(info), parameters);
  return parameters;
}

x265_param with_analysis_load(x265_param parameters) {
  parameters.analysisLoad = "memory";  // Any name turns it on, and none is opened.
  parameters.bUseAnalysisFile = 0;
  parameters.analysisLoadReuseLevel = 10;  // No other level reads vectors.
  parameters.interRefine = 0;              // It codes our motion as given, and searches for none.
  parameters.intraRefine = 3;              // It chooses the intra directions.
  // Frames then go in coding order, and x265 spends no time on estimates of its own.
  parameters.bDisableLookahead = 1;
  parameters.bOpenGOP = 0;
  // Only with these does it read a QP for each unit.
  parameters.rc.cuTree = 1;
  parameters.lookaheadDepth = parameters.bframes + 1;
  // Each frame is decided against the one before it, once that is complete.
  parameters.frameNumThreads = 1;
  return parameters;
}

Rules rules_of(const x265_param& preset, const Request& request) {
  const auto min_unit = static_cast<int>(preset.minCUSize);
  const auto padded = [&](int side) { return (side + min_unit - 1) / min_unit * min_unit; };
  const bool adaptive = preset.rc.aqMode != X265_AQ_NONE;
  return {.size = {padded(preset.sourceWidth), padded(preset.sourceHeight)},
          .max_unit = static_cast<int>(preset.maxCUSize),
          .min_unit = min_unit,
          .qp_group = static_cast<int>(std::min(preset.rc.qgSize, preset.maxCUSize)),
          .references = preset.maxNumReferences,
          .b_frames = preset.bframes,
          .pyramid = preset.bBPyramid && preset.bframes > 1,
          .key_interval = request.key_interval.value_or(preset.keyframeMax),
          .lookahead = preset.rc.cuTree ? request.lookahead.value_or(preset.lookaheadDepth) : 0,
          .merge_candidates = static_cast<int>(preset.maxNumMergeCand),
          .weights = preset.bEnableWeightedPred != 0,
          .intra_in_b = preset.bIntraInBFrames != 0,
          .adaptive_strength = adaptive ? preset.rc.aqStrength : 0,
          .base_qp = base_qp(preset)};
}

}  // namespace mvfield::encode
