#include <CLI/CLI.hpp>
#include <climits>
#include <cmath>
#include <map>

#include "io/files/paths.hpp"
#include "io/files/text.hpp"
#include "io/video/raw_names.hpp"
#include "mvfield/devices.hpp"
#include "mvfield/options.hpp"
#include "tools/me-encode/outputs.hpp"

namespace mvfield::encode {
namespace {

constexpr int kLongestLookahead = 250;

constexpr const char* kFooter = R"(Examples:
  me-encode clip.mp4 -o clip.mkv
  me-encode clip.y4m -o clip.hevc --preset ultrafast --tune psnr --crf 27 --threads 1
  ffmpeg -i clip.mov -f yuv4mpegpipe - | me-encode - -o clip.mp4

Exit status: 0 for success, 2 for a wrong command line, 1 for any other failure.)";

template <typename Number>
CLI::Validator range(Number least, Number most) {
  return CLI::Range(least, most).description("");
}

void declare_input(CLI::App& app, Request& request) {
  app.option_defaults()->group("Input");
  app.add_option("INPUT", request.input, "A video, or - for standard input")->required();
  app.add_option_function<std::string>(
         "--size", [&](const std::string& word) { request.size = io::parse_size(word); },
         "The size of raw frames (default: from the file's name)")
      ->type_name("WxH");
  app.add_option("--pix-fmt", request.pixel_format,
                 "The layout of raw frames (default: from the file's name, or yuv420p)")
      ->type_name("NAME");
  app.add_flag("--allow-network", request.network, "Let the input name a network address");
  app.add_option_function<std::string>(
         "--damage", [&](const std::string& word) { request.damage = io::parse_on_damage(word); },
         io::kDamageHelp)
      ->type_name(io::kDamageChoices);
  app.add_option("--start", request.start, "The first frame to encode, counted from 0")
      ->check(range(0, INT_MAX));
  app.add_option("--frames", request.frames, "How many frames to encode (default: all)")
      ->check(range(1, INT_MAX));
}

void declare_output(CLI::App& app, Request& request) {
  app.option_defaults()->group("Output");
  app.add_option("-o,--output", request.output, "Write .hevc, .mp4, .mov or .mkv, or - for HEVC")
      ->type_name("FILE")
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw)
      ->required();
  app.add_option("--recon", request.reconstruction, "Write the decoded pictures, as .y4m or .yuv")
      ->type_name("FILE");
  app.add_flag("--json", request.json, "Print the summary as JSON");
}

void declare_coding(CLI::App& app, Request& request) {
  static const std::map<std::string, Vectors> kVectors{
      {"searched", Vectors::searched}, {"zero", Vectors::zero}, {"random", Vectors::random}};
  app.option_defaults()->group("Coding");
  app.add_option("--preset", request.preset, "x265's, ultrafast to placebo (default: medium)");
  app.add_option("--tune", request.tune, "x265's, such as psnr, ssim or zerolatency");
  app.add_option("--crf", request.crf, "The quality, from 0 (best) to 51 (default: 28)")
      ->check(range(0.0, 51.0));
  app.add_option("--keyint", request.key_interval,
                 "Frames between key frames, at most (default: 250)")
      ->check(range(1, INT_MAX));
  app.add_option("--lookahead", request.lookahead,
                 "Frames that set the QPs (default: the preset's)")
      ->check(range(0, kLongestLookahead));
  app.add_option_function<std::string>(
         "--vectors", [&](const std::string& name) { request.vectors = kVectors.at(name); },
         "Spoil the vectors, to see what they are worth")
      ->check(CLI::IsMember(kVectors));
}

void declare_machine(CLI::App& app, Request& request) {
  app.option_defaults()->group("Machine");
  for (const Option& option : options()) {
    if (option.group != OptionGroup::machine) continue;
    const auto store = [&request, name = option.name](const std::string& word) {
      Settings unused;
      set_option(unused, request.execution, name, word);
    };
    app.add_option_function<std::string>(io::text("--{}", option.name), store,
                                         std::string(option.help))
        ->type_name(std::string(option.values));
  }
}

void check(const Request& request) {
  if (std::isnan(request.crf)) io::reject("--crf is not a number; give one from 0 to 51");
  if (!request.pixel_format.empty()) io::check_pixel_format(request.pixel_format);
  check_stream_path(request.output);
  io::check_clashes({&request.input, 1}, request.files_written());
}

}  // namespace

std::optional<Request> parse_command_line(int argc, const char* const* argv) {
  Request request;
  CLI::App app("Encodes HEVC with x265, on mvfield's motion search.", "me-encode");
  app.set_version_flag("--version", io::text("me-encode {}", version()));
  app.footer(kFooter)->option_defaults()->take_last();
  declare_input(app, request);
  declare_output(app, request);
  declare_coding(app, request);
  declare_machine(app, request);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& success) {
    app.exit(success);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    io::reject("{}; see 'me-encode --help'", error.what());
  }
  check(request);
  return request;
}

}  // namespace mvfield::encode
