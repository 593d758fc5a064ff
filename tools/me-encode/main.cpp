#include <algorithm>
#include <cstdio>
#include <exception>
#include <new>
#include <nlohmann/json.hpp>

#include "io/files/interrupt.hpp"
#include "io/files/output_file.hpp"
#include "io/files/text.hpp"
#include "mvfield/options.hpp"
#include "tools/me-encode/encode.hpp"

namespace mvfield::encode {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongCommandLine = 2;

std::string as_text(const Summary& summary) {
  std::string notes;
  for (const std::string& note : summary.notes) notes += io::text("\nnote: {}", io::one_line(note));
  return io::text("{} frames ({} key, {} P, {} B), {} bytes, {:.1f} kb/s, searched on {}{}",
                  summary.frames, summary.key_frames,
                  summary.frames - summary.key_frames - summary.b_frames, summary.b_frames,
                  summary.bytes, summary.kilobits_per_second, summary.backend.device, notes);
}

std::string as_json(const Summary& summary) {
  const nlohmann::ordered_json object{
      {"frames", summary.frames},         {"key_frames", summary.key_frames},
      {"b_frames", summary.b_frames},     {"weighted_frames", summary.weighted_frames},
      {"bytes", summary.bytes},           {"kilobits_per_second", summary.kilobits_per_second},
      {"notes", summary.notes},           {"backend", name_of(summary.backend.backend)},
      {"device", summary.backend.device}, {"backend_warning", summary.backend.warning}};
  return object.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

void run(const Request& request) {
  const Summary summary = encode(request);
  if (!summary.backend.warning.empty()) {
    std::fprintf(stderr, "me-encode: warning: %s\n", summary.backend.warning.c_str());
  }
  const bool stdout_taken = std::ranges::any_of(request.files_written(), io::is_standard_output);
  std::FILE* const stream = stdout_taken ? stderr : stdout;
  const std::string line = request.json ? as_json(summary) : as_text(summary);
  if (std::fprintf(stream, "%s\n", line.c_str()) < 0 || std::fflush(stream) != 0) {
    io::fail("cannot print the summary: {}; check where the output goes", io::system_reason());
  }
}

int complain(const char* message, int status) {
  std::fprintf(stderr, "me-encode: %s\n", io::one_line(message).c_str());
  return status;
}

}  // namespace
}  // namespace mvfield::encode

int main(int argc, char** argv) {
  using namespace mvfield::encode;
  mvfield::io::let_writes_fail();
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
