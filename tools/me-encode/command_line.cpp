#include <CLI/CLI.hpp>
#include <climits>
#include <map>

#include "io/files/paths.hpp"
#include "io/files/text.hpp"
#include "io/video/raw_names.hpp"
#include "mvfield/devices.hpp"
#include "mvfield/options.hpp"
#include "tools/me-encode/outputs.hpp"

namespace mvfield::encode {
namespace {

constexpr const char* kFooter = R"(Examples:
  me-encode clip.mp4 -o clip.mkv
  me-encode clip.mov -o clip.mp4 --bitrate 4000 --vbv-maxrate 6000 --vbv-bufsize 8000
  me-encode clip.y4m -o clip.hevc --preset ultrafast --tune psnr --crf 27 --threads 1
  ffmpeg -i clip.mov -f yuv4mpegpipe - | me-encode - -o clip.mp4

Exit status: 0 for success, 2 for a wrong command line, 1 for any other failure.)";

template <typename Number>
CLI::Validator range(Number least, Number most) {
  return CLI::Range(least, most).description("");
}

/// An option that stands for a parameter of x265's.
template <typename Value>
CLI::Option* add_parameter(CLI::App& app, Request& request, const std::string& name,
                           const std::string& help) {
  const auto store = [&request, name](const Value& value) {
    request.parameters.emplace(request.parameters.begin(), name, io::text("{}", value));
  };
  return app.add_option_function<Value>("--" + name, store, help);
}

/// As FFmpeg's -x265-params takes them.
void add_parameters(Request& request, const std::string& list) {
  for (const std::string_view entry : io::split(list, ':')) {
    const std::size_t equals = std::min(entry.find('='), entry.size());
    std::string name(io::trimmed(entry.substr(0, equals)));
    std::ranges::replace(name, '_', '-');
    if (name.empty()) continue;
    request.parameters.emplace_back(name,
                                    io::trimmed(entry.substr(std::min(equals + 1, entry.size()))));
  }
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
  app.add_option("--output-depth", request.depth, "8, 10 or 12 bits (default: the input's)")
      ->check(CLI::IsMember({8, 10, 12}).description(""));
  app.add_flag("--video-only", request.video_only, "Copy no sound, subtitles, chapters or tags");
  app.add_flag("--json", request.json, "Print the summary as JSON");
}

void declare_colour(CLI::App& app, Request& request) {
  app.option_defaults()->group("Colour tags, by x265's names (default: the input's)");
  add_parameter<std::string>(app, request, "colorprim", "The primaries, such as bt709 or bt2020");
  add_parameter<std::string>(app, request, "transfer",
                             "The transfer curve, such as bt709 or smpte2084");
  add_parameter<std::string>(app, request, "colormatrix", "The matrix, such as bt709 or bt2020nc");
  add_parameter<std::string>(app, request, "range", "limited or full")
      ->check(CLI::IsMember({"limited", "full"}).description(""));
  add_parameter<std::string>(app, request, "master-display",
                             "HDR10's G(x,y)B(x,y)R(x,y)WP(x,y)L(most,least)");
  add_parameter<std::string>(app, request, "max-cll", "HDR10's MaxCLL,MaxFALL");
}

void declare_rate(CLI::App& app, Request& request) {
  app.option_defaults()->group("Rate");
  const auto kilobits = [&](const char* name, const char* unit, const char* help) {
    return add_parameter<int>(app, request, name, help)
        ->type_name(unit)
        ->check(range(1, kMostKilobits));
  };
  CLI::Option* crf =
      add_parameter<double>(app, request, "crf", "The quality, from 0 (best) to 51 (default: 28)")
          ->check(range(0.0, 51.0));
  kilobits("bitrate", "KBPS", "The video's mean rate, in place of a quality")->excludes(crf);
  kilobits("vbv-maxrate", "KBPS", "The rate at which a decoder's buffer fills");
  kilobits("vbv-bufsize", "KBITS", "The size of that buffer");
}

void declare_coding(CLI::App& app, Request& request) {
  static const std::map<std::string, Vectors> kVectors{
      {"searched", Vectors::searched}, {"zero", Vectors::zero}, {"random", Vectors::random}};
  app.option_defaults()->group("Coding");
  app.add_option("--preset", request.preset, "x265's, ultrafast to placebo (default: medium)");
  app.add_option("--tune", request.tune, "x265's, such as psnr, ssim or zerolatency");
  add_parameter<int>(app, request, "keyint", "Frames between key frames, at most (default: 250)")
      ->check(range(1, INT_MAX));
  app.add_option("--lookahead", request.lookahead,
                 "Frames that set the QPs (default: the preset's)")
      ->check(range(0, kLongestLookahead));
  app.add_option_function<std::string>(
         "--prefilter",
         [&](const std::string& word) {
           const int choice = io::parse_choice("--prefilter", "off|on|auto", word);
           request.prefilter = choice < 2 ? std::optional(choice == 1) : std::nullopt;
         },
         "The temporal filter (default: auto, which is off for grain and zerolatency)")
      ->type_name("auto|on|off");
  app.add_option_function<std::string>(
         "--x265-params", [&](const std::string& list) { add_parameters(request, list); },
         "More for x265, as NAME=VALUE:NAME=VALUE")
      ->type_name("LIST");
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
  if (std::ranges::count(request.parameters, std::pair<std::string, std::string>("crf", "nan")) >
      0) {
    io::reject("--crf is not a number; give one from 0 to 51");
  }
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
  declare_rate(app, request);
  declare_coding(app, request);
  declare_colour(app, request);
  declare_machine(app, request);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& success) {
    app.exit(success);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    io::reject("{}; see 'me-encode --help'", error.what());
  }
  if (request.lookahead)
    request.parameters.emplace_back("rc-lookahead", io::text("{}", *request.lookahead));
  check(request);
  return request;
}

}  // namespace mvfield::encode
