// The only file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>
#include <array>
#include <climits>

#include "io/files/text.hpp"
#include "io/video/raw_names.hpp"
#include "mvfield/devices.hpp"
#include "mvfield/options.hpp"
#include "tools/me-cli/request.hpp"

namespace mvfield::cli {
namespace {

using io::reject;
using io::text;

struct CommandHelp {
  Command command;
  const char* name;
  const char* summary;
  const char* examples;
};

constexpr auto kCommands = std::to_array<CommandHelp>({
    {Command::estimate, "estimate", "Write motion vectors and print a summary", R"(
  me-cli estimate clip.y4m -o vectors.csv
  me-cli estimate clip.mp4 --preset fast --refs=-1,1 -o vectors.npy --stats frames.jsonl
  me-cli estimate clip.yuv --size 1920x1080 --pix-fmt yuv420p10le --json
  me-cli estimate film.mkv --preset best -o film.mvf --resume
  me-cli estimate second.png --reference first.png --preset smooth -o flow.flo
  ffmpeg -i clip.mkv -f yuv4mpegpipe - | me-cli estimate - -o -)"},
    {Command::draw, "draw", "Write the video with its motion drawn on it", R"(
  me-cli draw clip.mp4 -o arrows.mp4
  me-cli draw clip.mp4 --draw flow --preset smooth -o flow.mkv
  me-cli draw clip.y4m --draw blocks --partitions --start 30 --frames 1 -o split.png)"},
    {Command::compensate, "compensate", "Write the prediction that the vectors give", R"(
  me-cli compensate clip.y4m -o prediction.y4m
  me-cli compensate clip.mp4 --refs=-1,1 --bi --residual -o residual.mkv)"},
    {Command::denoise, "denoise", "Write the video with its noise removed", R"(
  me-cli denoise clip.mp4 -o clean.mkv
  me-cli denoise clip.mov -o clean.mp4 --sigma 4 --radius 5)"},
    {Command::prefilter, "prefilter", "Write the video so that it encodes smaller", R"(
  me-cli prefilter clip.mp4 --crf 23 -o - | x264 --demuxer y4m --crf 23 -o clip.264 -)"},
    {Command::bench, "bench", "Time the search on frames that are already in memory", R"(
  me-cli bench clip.y4m --preset fast --threads 1 --json
  me-cli bench clip.y4m --backend cuda --resident
  me-cli bench clip.y4m --backend cuda --pinned --latency)"},
    {Command::verify, "verify", "Check every back end present against the reference", R"(
  me-cli verify clip.y4m --frames 5
  me-cli verify clip.y4m --frames 5 --backend hip
  me-cli verify clip.y4m --frames 5 --preset fast --range 64 --audit)"},
    {Command::convert, "convert", "Join .mvf files, or export them", R"(
  me-cli convert vectors.mvf -o vectors.csv
  me-cli convert part*.mvf -o whole.mvf -o whole.npy
  me-cli convert vectors.mvf --json)"},
    {Command::devices, "devices", "List the back ends and their devices", R"(
  me-cli devices --json)"},
});

constexpr const char* kFooter = R"(Examples:
  me-cli estimate clip.mp4 -o vectors.csv
  me-cli draw clip.mp4 -o arrows.mp4
  me-cli estimate --help

Exit status: 0 for success, 2 for a wrong command line, 1 for any other failure.)";

constexpr const char* kFieldOutputHelp =
    "Write vectors as .csv, .npy, .flo or .mvf, or - for CSV on standard output. May repeat";

/// Declares one command's options, under headings, and stores their values in a Request.
class CommandOptions {
 public:
  CommandOptions(CLI::App& app, Request& request) : app_(app), request_(request) {}

  void declare(Command command) {
    if (command == Command::denoise || command == Command::prefilter)
      return declare_filter(command);
    const bool searches = command != Command::devices && command != Command::convert;
    if (searches) declare_input();
    if (searches) declare_other_inputs();
    if (command == Command::convert) declare_parts();
    group_ = "Output";
    if (command == Command::estimate || command == Command::bench) declare_field_output();
    const bool writes_video = command == Command::draw || command == Command::compensate;
    if (writes_video) declare_video_output(command);
    if (command == Command::estimate || writes_video) declare_analysis();
    if (command == Command::convert) outputs(kFieldOutputHelp);
    if (command == Command::estimate) declare_resume();
    flag("--json", "Print the summary as JSON", request_.json);
    if (command == Command::draw) declare_drawing();
    if (command == Command::bench) declare_timing();
    if (command == Command::verify) declare_audit();
    if (searches) declare_search();
    if (searches) declare_machine();
  }

 private:
  using Store = std::function<void(const std::string&)>;

  CLI::Option* value(const std::string& name, const std::string& type, const std::string& help,
                     const Store& store) {
    const auto callback = [store](const CLI::results_t& words) {
      std::ranges::for_each(words, store);
      return true;
    };
    return app_.add_option(name, callback, help)->type_name(type)->group(group_)->take_last();
  }

  CLI::Option* path(const std::string& name, const std::string& help, std::string& target) {
    return value(name, "FILE", help, [&target, name](const std::string& word) {
      if (word.empty()) reject("{} has an empty name; name a file", name);
      target = word;
    });
  }

  template <typename Target>
  CLI::Option* integer(const std::string& name, int least, const std::string& help,
                       Target& target) {
    return value(name, "N", help, [&target, name, least](const std::string& word) {
      const auto number = io::parse_integer(word);
      if (!number || *number < least || *number > INT_MAX) {
        reject("{} cannot be '{}'; give a whole number from {} to {}", name, io::printable(word),
               least, INT_MAX);
      }
      target = static_cast<int>(*number);
    });
  }

  static double number(const char* name, const std::string& word, const char* others = "") {
    if (const auto parsed = io::parse_number(word)) return *parsed;
    reject("{} cannot be '{}'; give {}a number, such as 4 or 23.5", name, io::printable(word),
           others);
  }

  CLI::Option* flag(const std::string& name, const std::string& help, bool& target) {
    return app_.add_flag(name, target, help)->group(group_);
  }

  CLI::Option* outputs(const std::string& help) {
    return value(
               "-o,--output", "FILE", help,
               [&request = request_](const std::string& word) { request.outputs.push_back(word); })
        ->take_all();
  }

  void declare_input() {
    group_ = "Input";
    path("INPUT", "A video or an image, or - for standard input", request_.input)
        ->type_name("")
        ->required();
    value("--size", "WxH", "The size of raw frames (default: from the file's name)",
          [&request = request_](const std::string& word) { request.size = io::parse_size(word); });
    value("--pix-fmt", "NAME", "The layout of raw frames, as FFmpeg names it (default: yuv420p)",
          [&request = request_](const std::string& word) { request.pixel_format = word; });
    flag("--allow-network", "Let an input or a playlist name a network address", request_.network);
    value("--decoder", io::kDecoderChoices,
          "What decodes compressed video: the processor, or an NVIDIA GPU (default: auto)",
          [&decoder = request_.decoder](const std::string& word) {
            decoder = io::parse_decoder(word);
          });
    value("--damage", io::kDamageChoices, io::kDamageHelp,
          [&damage = request_.damage](const std::string& word) {
            damage = io::parse_on_damage(word);
          });
    integer("--start", 0, "The first frame to take, counted from 0", request_.start);
    integer("--frames", 1, "How many frames to take (default: all)", request_.frames);
  }

  void declare_other_inputs() {
    path("--reference", "Match frame n in frame n of this second video or image",
         request_.reference);
    path("--hints", "Vectors to try, as .csv or .mvf", request_.hints);
    path("--mask", "An image or video, white or transparent where samples are ignored",
         request_.mask);
  }

  void declare_filter(Command command) {
    declare_input();
    group_ = "Output";
    declare_video_output(command);
    flag("--video-only", "Copy no sound, subtitles, chapters or tags", request_.video_only);
    flag("--json", "Print the summary as JSON", request_.json);
    group_ = "Filter";
    command == Command::denoise ? declare_denoising() : declare_prefiltering();
    group_ = "Machine";
    declare_table(OptionGroup::machine);
  }

  void declare_denoising() {
    value("--sigma", "auto|N", "The noise's standard deviation in 8-bit levels (default: auto)",
          [&sigma = request_.temporal.sigma](const std::string& word) {
            sigma =
                word == "auto" ? std::nullopt : std::optional(number("--sigma", word, "auto or "));
          });
    integer("--radius", 1, "Frames to blend each way, up to 8 (default: 3)",
            request_.temporal.radius);
  }

  void declare_prefiltering() {
    value("--crf", "N", "The encoder's CRF or QP, on x264's scale",
          [&crf = request_.temporal.crf](const std::string& word) { crf = number("--crf", word); })
        ->required();
    integer("--period", 1, "Frames from one P frame to the next (default: 4)",
            request_.temporal.period);
  }

  void declare_parts() {
    app_.add_option("PARTS", request_.parts, "The .mvf files of one job, in any order")
        ->type_name("")
        ->group("Input")
        ->required();
  }

  void declare_resume() {
    flag("--resume", "Go on from where an earlier run left its .mvf output", request_.resume);
  }

  void declare_field_output() {
    outputs(kFieldOutputHelp);
    flag("--all-partitions", "As --partitions, but write the blocks of every shape",
         request_.all_partitions);
  }

  void declare_video_output(Command command) {
    outputs("Write .y4m, .yuv, a video or images, or - for Y4M on standard output. May repeat")
        ->required();
    value("--codec", "NAME", "An encoder of FFmpeg's (default: by the extension)",
          [&codec = request_.codec](const std::string& word) { codec = word; });
    if (command != Command::compensate) return;
    flag("--residual", "Write the frame minus its prediction, about mid-grey", request_.residual);
  }

  void declare_drawing() {
    group_ = "Drawing";
    declare_table(OptionGroup::drawing);
  }

  void declare_analysis() {
    path("--stats", "Write scene cuts and global motion, a JSON line a frame", request_.stats);
    integer("--psnr-every", 0, "Measure PSNR on every Nth frame: 1 for all, 0 for none",
            request_.psnr_every);
  }

  void declare_timing() {
    group_ = "Timing";
    const auto memory = [&](const char* name, Memory kind, const char* help) {
      return app_
          .add_flag_callback(
              name, [&target = request_.memory, kind] { target = kind; }, help)
          ->group(group_);
    };
    CLI::Option* pinned = memory("--pinned", Memory::pinned, "Start from pinned host memory");
    memory("--resident", Memory::device, "Start from the device's memory")->excludes(pinned);
    flag("--latency", "Also time each pair alone, from pixels to field", request_.latency);
  }

  void declare_audit() {
    group_ = "Audit";
    CLI::Option* audit =
        flag("--audit", "Also compare sampled blocks with an exhaustive search", request_.audit);
    integer("--audit-blocks", 1,
            text("Blocks to sample in each pair (default: {})", request_.audit_blocks),
            request_.audit_blocks)
        ->needs(audit);
  }

  void declare_search() {
    group_ = "Search";
    declare_table(OptionGroup::search);
    value(
        "--refs", "LIST", "Up to 16 frame offsets (default: -1, or 0 with --reference)",
        [&request = request_](const std::string& list) { request.offsets = parse_offsets(list); });
    flag("--bi", "Refine the first two references' vectors as one prediction", request_.joint);
  }

  void declare_machine() {
    group_ = "Machine";
    declare_table(OptionGroup::machine);
    integer("--batch", 1, "Pairs in each call to the back end (default: its own choice)",
            request_.batch);
  }

  void declare_table(OptionGroup group) {
    for (const Option& option : group == OptionGroup::drawing ? draw_options() : options()) {
      if (option.group != group) continue;
      const std::string name = text("--{}", option.name);
      std::string help(option.help.substr(0, option.help.find_last_not_of('.') + 1));
      const Store store = [&request = request_, group, key = option.name](const std::string& word) {
        if (group == OptionGroup::drawing) return set_option(request.style, key, word);
        set_option(request.settings, request.execution, key, word);
      };
      if (option.type == OptionType::flag) {
        const auto toggle = [store](std::int64_t count) { store(count > 0 ? "1" : "0"); };
        const bool on = option.fallback == "on";
        if (on) help += text(" (default); --no-{} does not", option.name);
        app_.add_flag_function(on ? text("{},!--no-{}", name, option.name) : name, toggle, help)
            ->group(group_)
            ->take_last();
        continue;
      }
      if (!option.fallback.empty()) help += text(" (default: {})", option.fallback);
      value(name, option.values, help, store);
    }
  }

  CLI::App& app_;
  Request& request_;
  std::string group_;
};

/// Fills in what depends on more than one option.
void complete(Request& request) {
  if (request.offsets.empty()) request.offsets = {request.reference.empty() ? -1 : 0};
  if (request.command == Command::prefilter) request.temporal.purpose = Purpose::prefilter;
  if (request.all_partitions) request.settings.partitions = true;
}

const CommandHelp* find_command(std::string_view name) {
  const auto* found = std::ranges::find(kCommands, name, &CommandHelp::name);
  return found == kCommands.end() ? nullptr : found;
}

void declare_commands(CLI::App& app, Request& request) {
  app.set_version_flag("--version", text("me-cli {}", version()));
  app.require_subcommand(1);
  app.get_formatter()->column_width(28);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  for (const CommandHelp& help : kCommands) {
    CLI::App* command = app.add_subcommand(help.name, help.summary);
    command->group("Commands")->footer(text("Examples:{}", help.examples));
    CommandOptions(*command, request).declare(help.command);
  }
  app.footer(kFooter);
}

}  // namespace

std::optional<Request> parse_command_line(int argc, const char* const* argv) {
  Request request;
  CLI::App app("Block-matching motion estimation.", "me-cli");
  declare_commands(app, request);
  const std::string first = argc > 1 ? argv[1] : "";
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& success) {
    app.exit(success);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    if (const auto extras = app.remaining(true);
        extras.size() == 1 && extras[0] != first && !extras[0].starts_with('-')) {
      reject(
          "'{}' is one file too many; put -o before an output, or --reference before a second "
          "input",
          extras[0]);
    }
    if (find_command(first) != nullptr) reject("{}; see 'me-cli {} --help'", error.what(), first);
    reject(
        "{}; start with estimate, draw, compensate, denoise, prefilter, bench, verify, convert or "
        "devices, or see 'me-cli --help'",
        first.empty() ? "no command is given" : text("'{}' is no command", io::printable(first)));
  }
  const CLI::App& command = *app.get_subcommands().front();
  request.command = find_command(command.get_name())->command;
  if (request.command == Command::devices) return request;
  complete(request);
  check(request);
  return request;
}

}  // namespace mvfield::cli
