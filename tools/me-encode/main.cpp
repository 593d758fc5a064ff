#include <csignal>
#include <cstdio>
#include <exception>
#include <new>
#include <nlohmann/json.hpp>

#include "io/text.hpp"
#include "tools/me-encode/encode.hpp"

namespace mvfield::encode {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongCommandLine = 2;

std::string as_text(const Summary& summary) {
  return io::text("{} frames ({} key, {} P, {} B), {} bytes, {:.1f} kb/s, searched on {}",
                  summary.frames, summary.key_frames,
                  summary.frames - summary.key_frames - summary.b_frames, summary.b_frames,
                  summary.bytes, summary.kilobits_per_second, summary.backend.device);
}

std::string as_json(const Summary& summary) {
  const nlohmann::ordered_json object{
      {"frames", summary.frames},        {"key_frames", summary.key_frames},
      {"b_frames", summary.b_frames},    {"weighted_frames", summary.weighted_frames},
      {"bytes", summary.bytes},          {"kilobits_per_second", summary.kilobits_per_second},
      {"device", summary.backend.device}};
  return object.dump();
}

void run(const Request& request) {
  const Summary summary = encode(request);
  if (!summary.backend.warning.empty()) {
    std::fprintf(stderr, "me-encode: warning: %s\n", summary.backend.warning.c_str());
  }
  std::FILE* const stream =
      request.output == "-" || request.reconstruction == "-" ? stderr : stdout;
  const std::string line = request.json ? as_json(summary) : as_text(summary);
  if (std::fprintf(stream, "%s\n", line.c_str()) < 0 || std::fflush(stream) != 0) {
    io::fail("cannot print the summary: {}; check where the output goes", io::system_reason());
  }
}

int complain(const char* message, int status) {
  std::fprintf(stderr, "me-encode: %s\n", message);
  return status;
}

}  // namespace
}  // namespace mvfield::encode

int main(int argc, char** argv) {
  using namespace mvfield::encode;
  // A write past the file size limit then fails as on a full disk, and is undone.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    if (const auto request = parse_command_line(argc, argv)) run(*request);
    return 0;
  } catch (const mvfield::InvalidArgument& error) {
    return complain(error.what(), kWrongCommandLine);
  } catch (const std::bad_alloc&) {
    return complain("out of memory; use a shorter --lookahead", kFailure);
  } catch (const std::exception& error) {
    return complain(error.what(), kFailure);
  }
}
