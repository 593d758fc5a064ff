// Which of x265's parameters a user may set. One that is not listed here might make x265 read our
// records in another way, and it does not check them.
#include <algorithm>

#include "io/files/text.hpp"
#include "tools/me-encode/x265/parameters.hpp"

namespace mvfield::encode {
namespace {

/// x265 acts on these, after our decisions.
constexpr std::string_view kPassedOn =
    "aud cbqpoffs constrained-intra crqpoffs deblock fast-intra hash hdr10 info limit-sao limit-tu "
    "nr-inter nr-intra psy-rd psy-rdoq rdoq rdoq-level repeat-headers sao sao-non-deblock "
    "selective-sao signhide strong-intra-smoothing tskip tskip-fast tu-inter-depth tu-intra-depth";
/// We act on these.
constexpr std::string_view kFollowed =
    "aq-mode aq-strength b-intra b-pyramid bframes bitrate chromaloc colormatrix colorprim crf ctu "
    "cutree keyint master-display max-cll max-merge min-cu-size qcomp qg-size range rc-lookahead "
    "rect ref transfer vbv-bufsize vbv-init vbv-maxrate weightp";
/// These steer the search, the lookahead or the threads of x265, which are not used.
constexpr std::string_view kIdle =
    "amp b-adapt early-skip frame-threads hme limit-modes limit-refs log-level lookahead-slices me "
    "merange min-keyint open-gop pools rd rskip scenecut subme weightb";

bool lists(std::string_view names, std::string_view name) {
  if (name.starts_with("no-")) name.remove_prefix(3);
  return std::ranges::count(io::split(names, ' '), name) > 0;
}

/// x265 checks ranges only as it opens, and then tells only its log.
void check_ranges(const x265_param& parameters) {
  const auto check = [](const char* name, double value, double least, double most) {
    if (!(value >= least && value <= most))
      io::reject("x265's {} cannot be {}; give {} to {}", name, value, least, most);
  };
  const auto& rc = parameters.rc;
  check("aq-mode", rc.aqMode, 0, 3);
  check("aq-strength", rc.aqStrength, 0, 3);
  check("bframes", parameters.bframes, 0, 16);
  check("bitrate", rc.bitrate, 0, kMostKilobits);
  check("crf", rc.rfConstant, 0, kHighestQp);
  check("max-merge", parameters.maxNumMergeCand, 1, 5);
  check("qcomp", rc.qCompress, 0.5, 1);
  check("rc-lookahead", parameters.lookaheadDepth, 0, kLongestLookahead);
  check("ref", parameters.maxNumReferences, 1, 5);
  check("vbv-bufsize", rc.vbvBufferSize, 0, kMostKilobits);
  check("vbv-init", rc.vbvBufferInit, 0.1, 1);
  check("vbv-maxrate", rc.vbvMaxBitrate, 0, kMostKilobits);
  for (const auto& [name, side] :
       {std::pair{"ctu", parameters.maxCUSize}, {"qg-size", rc.qgSize}}) {
    if (side != 16 && side != 32 && side != 64)
      io::reject("x265's {} cannot be {}; give 16, 32 or 64", name, side);
  }
  if (parameters.minCUSize != 8 && parameters.minCUSize != 16) {
    io::reject("x265's min-cu-size cannot be {}; give 8 or 16", parameters.minCUSize);
  }
}

void check_rates(const x265_param& parameters) {
  const auto& rc = parameters.rc;
  if ((rc.vbvMaxBitrate > 0) != (rc.vbvBufferSize > 0)) {
    io::reject("--vbv-maxrate and --vbv-bufsize go together; give both");
  }
  if (rc.vbvMaxBitrate > 0 && rc.bitrate > rc.vbvMaxBitrate) {
    io::reject("--bitrate is above --vbv-maxrate; lower it");
  }
}

}  // namespace

void apply_options(const x265_api& api, const Request& request, EncoderSettings& settings) {
  std::vector<std::string> idle;
  for (const auto& [name, value] : request.parameters) {
    x265_param changed = settings.parameters;
    const int status =
        api.param_parse(&changed, name.c_str(), value.empty() ? nullptr : value.c_str());
    if (status == X265_PARAM_BAD_NAME)
      io::reject("x265 has no parameter '{}'; see x265 --fullhelp", io::printable(name));
    if (lists(kIdle, name)) {
      idle.push_back(name);
    } else if (!lists(kPassedOn, name) && !lists(kFollowed, name)) {
      io::reject("x265's {} would break the decisions that me-encode makes for it; drop it", name);
    } else if (status != 0) {
      io::reject("x265's {} cannot be '{}'; see x265 --fullhelp", name, io::printable(value));
    } else {
      settings.parameters = changed;
    }
  }
  check_ranges(settings.parameters);
  check_rates(settings.parameters);
  if (idle.empty()) return;
  settings.notes.push_back(io::text(
      "me-encode searches and plans for itself, so it ignores x265's {}", io::listed(idle)));
}

}  // namespace mvfield::encode
