// The only file that includes nlohmann-json, which is slow to compile.
#include <nlohmann/json.hpp>

#include "io/files/text.hpp"
#include "mvfield/options.hpp"
#include "tools/me-cli/report.hpp"

namespace mvfield::cli {
namespace {

using Json = nlohmann::ordered_json;

/// A file's name need not be UTF-8.
std::string line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json json_of(const BackendInfo& backend) {
  return {{"backend", name_of(backend.backend)},
          {"device", backend.device},
          {"instructions", backend.instructions},
          {"threads", backend.threads}};
}

Json json_of(const Settings& settings) {
  Json json = Json::object();
  for (const Option& option : options()) {
    if (option.group != OptionGroup::search) continue;
    const std::string value = get_option(settings, {}, option.name);
    Json& entry = json[std::string(option.name)];
    if (option.type == OptionType::flag) {
      entry = value == "1" || value == "true";
    } else if (const auto number = io::parse_integer(value)) {
      entry = *number;
    } else if (!value.empty()) {
      entry = value;
    }
  }
  return json;
}

Json json_of_work(const Request& request, const Run& run) {
  return {{"input", request.input},
          {"width", run.format.size.width},
          {"height", run.format.size.height},
          {"depth", run.format.depth},
          {"frames", run.tally.frames},
          {"pairs", run.tally.pairs},
          {"pairs_of_another_size", run.tally.misfits},
          {"blocks", run.tally.blocks},
          {"skipped_hints", run.tally.skipped_hints},
          {"notes", run.notes},
          {"decoder", name_of(run.decoding.decoder)},
          {"decoding", run.decoding.manner},
          {"settings", json_of(run.settings)}};
}

Json json_of_run(const Request& request, const Run& run) {
  Json json = json_of_work(request, run);
  json.update(json_of(run.backend));
  json["backend_reason"] = run.backend.reason;
  json["backend_warning"] = run.backend.warning;
  json["seconds"] = run.seconds;
  json["pairs_per_second"] = run.pairs_per_second();
  json["candidates_per_block"] = run.tally.candidates_per_block();
  return json;
}

}  // namespace

std::string as_json(const Request& request, const EstimateResult& result) {
  Json json = json_of_run(request, result.run);
  json["psnr"] = result.psnr ? Json(result.psnr->compensated) : Json();
  json["psnr_uncompensated"] = result.psnr ? Json(result.psnr->uncompensated) : Json();
  json["psnr_frames"] = result.psnr ? result.psnr->frames : 0;
  json["resumed_frames"] = result.resumed;
  json["scene_cuts"] = result.cuts ? Json(*result.cuts) : Json();
  return line(json);
}

std::string as_json(const Request& request, const FilterResult& result) {
  Json json = json_of_run(request, result.run);
  for (const char* key :
       {"pairs_of_another_size", "blocks", "skipped_hints", "settings", "candidates_per_block"}) {
    json.erase(key);
  }
  json["frames_per_second"] = static_cast<double>(result.run.tally.frames) / result.run.seconds;
  json["filtered_frames"] = result.filtered;
  json["scene_cuts"] = result.scene_cuts;
  if (request.command == Command::denoise) json["sigma"] = result.sigma;
  return line(json);
}

std::string as_json(const Request& /*request*/, const io::Conversion& result) {
  Json json = {{"start", result.first}, {"frames", result.frames}, {"notes", result.notes}};
  for (const auto& [key, value] : result.header.entries()) json["header"][key] = value;
  return line(json);
}

std::string as_json(const Request& request, const BenchResult& result) {
  Json json = json_of_run(request, result.run);
  json["memory"] = name_of(request.memory);
  json["batch"] = result.batch;
  if (result.latency) {
    json["latency_ms"] = 1e3 * result.latency->median_seconds;
    json["least_latency_ms"] = 1e3 * result.latency->least_seconds;
  }
  return line(json);
}

std::string as_json(const Request& request, const VerifyResult& result) {
  Json json = json_of_work(request, result.run);
  json["identical"] = result.identical();
  for (const Verdict& verdict : result.verdicts) {
    Json entry = json_of(verdict.backend);
    entry["differing_frames"] = verdict.differing_frames;
    entry["first_difference"] = verdict.first_difference;
    json["backends"].push_back(entry);
  }
  if (const auto& audit = result.audit) {
    json["audit"] = {{"blocks", audit->blocks},
                     {"optimal", audit->optimal},
                     {"cost", audit->cost},
                     {"least_cost", audit->least_cost},
                     {"worst_excess", audit->worst_excess}};
  }
  return line(json);
}

std::string as_json(const Request& /*request*/, const std::vector<Device>& devices) {
  Json json = Json::array();
  for (const Device& device : devices) {
    json.push_back({{"backend", name_of(device.backend)},
                    {"index", device.index},
                    {"available", device.available},
                    {"name", device.name},
                    {"instructions", device.instructions},
                    {"problem", device.problem}});
  }
  return line(json);
}

std::string stats_line(std::int64_t frame, double seconds, const FrameStats& stats) {
  return line({{"frame", frame},
               {"scene_cut", stats.scene_cut},
               {"badly_matched", stats.badly_matched},
               {"novelty", stats.novelty},
               {"pan_x", stats.motion.pan_x},
               {"pan_y", stats.motion.pan_y},
               {"zoom", stats.motion.zoom},
               {"rotation", stats.motion.rotation},
               {"inliers", stats.motion.inliers},
               {"weight", stats.weight.scale},
               {"offset", stats.weight.offset},
               {"time", seconds},
               {"mean_motion", stats.mean_motion},
               {"motion_95", stats.motion_95}});
}

}  // namespace mvfield::cli
