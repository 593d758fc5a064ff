// How the video is to be shown: its rate, shape and colours.
#include <algorithm>

#include "io/files/text.hpp"
#include "tools/me-encode/x265/parameters.hpp"

namespace mvfield::encode {
namespace {

/// Such as G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1).
io::Mastering parse_mastering(const std::string& words) {
  std::vector<std::int64_t> numbers;
  std::string form;
  for (std::size_t at = 0; at < words.size();) {
    const std::size_t end = std::min(words.find_first_not_of("0123456789", at), words.size());
    if (end > at)
      numbers.push_back(io::parse_integer(words.substr(at, end - at)).value_or(INT64_MAX));
    form += end > at ? '#' : words[at];
    at = std::max(end, at + 1);
  }
  if (form != "G(#,#)B(#,#)R(#,#)WP(#,#)L(#,#)" || std::ranges::max(numbers) > INT32_MAX ||
      std::ranges::max(std::span(numbers).first(8)) > UINT16_MAX) {
    io::reject("master-display cannot be '{}'; give G(x,y)B(x,y)R(x,y)WP(x,y)L(most,least)",
               io::printable(words));
  }
  io::Mastering mastering{{}, numbers[8], numbers[9]};
  std::copy_n(numbers.begin(), 8, mastering.chromaticities.begin());
  return mastering;
}

void take_tag(const std::string& name, const std::string& value, const x265_param& parameters,
              io::VideoInfo& info) {
  const auto& vui = parameters.vui;
  if (name == "colorprim") info.primaries = vui.colorPrimaries;
  if (name == "transfer") info.transfer = vui.transferCharacteristics;
  if (name == "colormatrix") info.matrix = vui.matrixCoeffs;
  if (name == "range")
    info.range =
        vui.bEnableVideoFullRangeFlag != 0 ? io::ColourRange::full : io::ColourRange::limited;
  if (name == "chromaloc")
    info.siting = static_cast<io::Siting>(std::clamp(vui.chromaSampleLocTypeTopField, 0, 5) + 1);
  if (name == "master-display") info.mastering = parse_mastering(value);
  if (name == "max-cll") info.light_level = {parameters.maxCLL, parameters.maxFALL};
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

void describe_light(const x265_api& api, const io::VideoInfo& info, x265_param& parameters) {
  if (const auto& light = info.light_level) {
    parameters.maxCLL = std::clamp(light->content, 0, +UINT16_MAX);
    parameters.maxFALL = std::clamp(light->frame_average, 0, +UINT16_MAX);
  }
  parameters.bEmitCLL = info.light_level.has_value();
  if (!info.mastering) return;
  const auto& [xy, most, least] = *info.mastering;
  const std::string words = io::text("G({},{})B({},{})R({},{})WP({},{})L({},{})", xy[0], xy[1],
                                     xy[2], xy[3], xy[4], xy[5], xy[6], xy[7], most, least);
  api.param_parse(&parameters, "master-display", words.c_str());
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

void exchange_tags(const x265_api& api, const Request& request, EncoderSettings& settings) {
  for (const auto& [name, value] : request.parameters)
    take_tag(name, value, settings.parameters, settings.info);
  describe_video(signalled(settings.info), settings.parameters);
  describe_light(api, settings.info, settings.parameters);
}

}  // namespace mvfield::encode
