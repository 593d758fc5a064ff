#include "tools/me-cli/report.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "io/files/text.hpp"
#include "mvfield/options.hpp"

namespace mvfield::cli {
namespace {

using io::text;

std::string line(std::string_view label, const std::string& value) {
  return text("{:<12}{}\n", label, io::one_line(value));
}

std::string each_line(std::string_view label, const std::vector<std::string>& values) {
  std::string lines;
  for (const std::string& value : values)
    lines += value.empty() || value == "-" ? "" : line(label, value);
  return lines;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return text("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe(const BackendInfo& backend) {
  return text("{} ({}, {}) on {}", name_of(backend.backend), backend.instructions,
              counted(backend.threads, "thread"), backend.device);
}

/// The preset, the settings that it decides, and any other that is not at its default.
std::string describe(const Settings& settings) {
  std::string words;
  for (const Option& option : options()) {
    if (option.group != OptionGroup::search) continue;
    const std::string value = get_option(settings, {}, option.name);
    const bool usual = value == get_option({}, {}, option.name) && option.name != "preset";
    if (usual || (option.name == "overlap" && settings.overlap == 0)) continue;
    words += text("{}{}", words.empty() ? "" : ", ", option.name);
    if (option.type != OptionType::flag) words += " " + value;
  }
  return words;
}

std::string describe_reading(const Run& run) {
  const auto& [decoder, manner] = run.decoding;
  return (manner.empty() ? "" : line("decoder", text("{}, {}", name_of(decoder), manner))) +
         each_line("note", run.notes);
}

std::string describe_work(const Request& request, const Run& run) {
  const Tally& tally = run.tally;
  std::string lines =
      line("input", text("{}, {}, {}", io::describe(io::luma_only(run.format)),
                         counted(tally.frames, "frame"), counted(tally.pairs, "pair")));
  if (tally.misfits > 0) {
    lines += line(
        "", text("{} left out: the reference has another size", counted(tally.misfits, "pair")));
  }
  lines += describe_reading(run);
  lines += line("search", describe(run.settings));
  if (!request.hints.empty()) {
    lines +=
        line("hints", text("{} skipped for breaking the range or edge rule", tally.skipped_hints));
  }
  return lines;
}

std::string describe_run(const Request& request, const Run& run, const std::string& timing) {
  std::string lines = describe_work(request, run) + line("back end", describe(run.backend));
  if (!run.backend.reason.empty()) lines += line("picked", run.backend.reason);
  return lines +
         line("speed",
              text("{:.1f} pairs/s, {:.3g} s, {}", run.pairs_per_second(), run.seconds, timing)) +
         line("candidates", text("{:.1f} scored for each block", run.tally.candidates_per_block()));
}

std::string describe(const Psnr& psnr) {
  std::string words =
      text("{:.2f} dB with compensation, {:.2f} dB without", psnr.compensated, psnr.uncompensated);
  if (!psnr.sampled) return words;
  return text("{} (sampled: {}; --psnr-every 1 measures all)", words,
              counted(psnr.frames, "frame"));
}

std::string describe(const Audit& audit) {
  const auto percent = [](auto part, auto whole) {
    return 100 * static_cast<double>(part) / std::max(static_cast<double>(whole), 1.0);
  };
  return text("{:.1f}% of {} optimal; cost {:.2f}% above the least, and at worst {} in a block",
              percent(audit.optimal, audit.blocks), counted(audit.blocks, "sampled block"),
              percent(audit.cost - audit.least_cost, audit.least_cost), audit.worst_excess);
}

constexpr double kFirstDrawSeconds = 0.5;
constexpr double kRedrawSeconds = 0.1;
constexpr std::int64_t kBarWidth = 28;
constexpr const char* kClearLine = "\r\033[K";

std::string describe(std::int64_t done, std::int64_t total, double seconds) {
  const double rate = static_cast<double>(done) / seconds;
  if (done > total) return text("{} frames, {:.0f}/s", done, rate);
  const std::string filled(static_cast<std::size_t>(kBarWidth * done / total), '=');
  const long left = std::lround(static_cast<double>(total - done) / rate);
  return text("[{:<{}}] {}/{} frames, {:.0f}/s, {}:{:02} left", filled, kBarWidth, done, total,
              rate, left / 60, left % 60);
}

}  // namespace

std::string_view name_of(Memory memory) {
  if (memory == Memory::host) return "host";
  return memory == Memory::pinned ? "pinned" : "device";
}

std::string as_text(const Request& request, const EstimateResult& result) {
  std::string lines = describe_run(request, result.run, "reading and writing included");
  if (result.psnr) lines += line("luma PSNR", describe(*result.psnr));
  if (result.cuts) lines += line("scene cuts", text("{}", *result.cuts));
  if (request.resume) lines += line("resumed", text("after {}", counted(result.resumed, "frame")));
  return lines + each_line("wrote", request.outputs) + each_line("wrote", {request.stats});
}

std::string as_text(const Request& request, const FilterResult& result) {
  const Run& run = result.run;
  std::string lines =
      line("input", text("{}, {}, {}", io::describe(run.format), counted(run.tally.frames, "frame"),
                         counted(result.scene_cuts, "scene cut")));
  lines += describe_reading(run);
  if (request.command == Command::denoise) {
    const auto [y, cb, cr] = result.sigma;
    const std::string chroma =
        run.format.chroma == Chroma::none ? "" : text(", {:.1f} and {:.1f} in chroma", cb, cr);
    lines += line("noise",
                  text("sigma {:.1f} in luma{} ({})", y, chroma,
                       request.temporal.sigma ? "as given" : "measured; the mean of the frames"));
  }
  lines += line("filtered", text("{}, from {}", counted(result.filtered, "frame"),
                                 counted(run.tally.pairs, "neighbour")));
  lines += line("back end", describe(run.backend));
  lines += line("speed", text("{:.1f} frames/s, {:.3g} s, reading and writing included",
                              static_cast<double>(run.tally.frames) / run.seconds, run.seconds));
  return lines + each_line("wrote", request.outputs);
}

std::string as_text(const Request& request, const io::Conversion& result) {
  std::string lines =
      line("input",
           text("{} of {}, in {}", io::describe_frames(result.first, result.first + result.frames),
                result.header.value("source"), counted(std::ssize(request.parts), "file")));
  lines += each_line("note", result.notes);
  if (!request.outputs.empty()) return lines + each_line("wrote", request.outputs);
  for (const auto& [key, value] : result.header.entries()) {
    lines += line("header", text("{}={}", key, value));
  }
  return lines;
}

std::string as_text(const Request& request, const BenchResult& result) {
  std::string lines = describe_run(request, result.run,
                                   text("best of three, from {} memory, in batches of {}",
                                        name_of(request.memory), result.batch));
  if (result.latency) {
    lines += line("latency",
                  text("{:.3f} ms for a pair alone (median), {:.3f} ms at best",
                       1e3 * result.latency->median_seconds, 1e3 * result.latency->least_seconds));
  }
  return lines;
}

std::string as_text(const Request& request, const VerifyResult& result) {
  std::string lines = describe_work(request, result.run);
  for (const Verdict& verdict : result.verdicts) {
    const bool equal = verdict.differing_frames == 0;
    lines += line(equal ? "identical" : "DIFFERS", describe(verdict.backend));
    if (equal) continue;
    lines += line("", text("in {}, first at {}", counted(verdict.differing_frames, "frame"),
                           verdict.first_difference));
  }
  return result.audit ? lines + line("audit", describe(*result.audit)) : lines;
}

std::string as_text(const Request& /*request*/, const std::vector<Device>& devices) {
  std::string lines;
  for (const Device& device : devices) {
    const bool numbered = device.backend == Backend::cuda || device.backend == Backend::hip;
    const std::string label =
        text("{} {}", name_of(device.backend),
             numbered && !device.name.empty() ? std::to_string(device.index) : "");
    lines += line(label, device.available ? text("{} ({})", device.name, device.instructions)
                                          : "not available: " + device.problem);
  }
  return lines;
}

Progress::Progress(std::int64_t frames)
    : total_(frames), on_terminal_(isatty(STDERR_FILENO) != 0), next_draw_(kFirstDrawSeconds) {}

Progress::~Progress() {
  if (drawn_) std::fputs(kClearLine, stderr);
}

void Progress::show(std::int64_t done) {
  if (!on_terminal_ || done == 0) return;
  const double now = stopwatch_.seconds();
  if (now < next_draw_) return;
  next_draw_ = now + kRedrawSeconds;
  drawn_ = true;
  std::fputs((kClearLine + describe(done, total_, now)).c_str(), stderr);
}

}  // namespace mvfield::cli
