#include <malloc.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <new>
#include <nlohmann/json.hpp>

#include "io/files/output_file.hpp"
#include "io/files/program.hpp"
#include "io/files/text.hpp"
#include "mvfield/options.hpp"
#include "tools/me-encode/encode.hpp"

namespace mvfield::encode {
namespace {

std::string as_text(const Summary& summary) {
  std::string notes;
  for (const std::string& note : summary.notes) notes += io::text("\nnote: {}", io::one_line(note));
  return io::text(
      "{} frames ({} key, {} P, {} B), {} bytes, {:.1f} kb/s, {} filtered\n{:.1f} s, {:.1f} "
      "frames/s, searched on {}{}",
      summary.frames, summary.key_frames, summary.frames - summary.key_frames - summary.b_frames,
      summary.b_frames, summary.bytes, summary.kilobits_per_second, summary.filtered_frames,
      summary.seconds, static_cast<double>(summary.frames) / summary.seconds,
      summary.backend.device, notes);
}

std::string as_json(const Summary& summary) {
  const nlohmann::ordered_json object{
      {"frames", summary.frames},
      {"key_frames", summary.key_frames},
      {"b_frames", summary.b_frames},
      {"weighted_frames", summary.weighted_frames},
      {"bytes", summary.bytes},
      {"kilobits_per_second", summary.kilobits_per_second},
      {"filtered_frames", summary.filtered_frames},
      {"seconds", summary.seconds},
      {"frames_per_second", static_cast<double>(summary.frames) / summary.seconds},
      {"notes", summary.notes},
      {"backend", name_of(summary.backend.backend)},
      {"device", summary.backend.device},
      {"backend_warning", summary.backend.warning}};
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

/// x265 crashes or hangs after an allocation fails, and threads that wait for a row would wait for
/// ever. So the program ends at the allocation, and run_program() says why.
[[noreturn]] void end_for_lack_of_memory() {
  try {
    throw std::bad_alloc();
  } catch (const std::bad_alloc&) {
    std::terminate();
  }
}

}  // namespace
}  // namespace mvfield::encode

/// x265 takes its memory from here, and has no hook for it.
extern "C" int posix_memalign(void** memptr, std::size_t alignment, std::size_t size) noexcept {
  *memptr = memalign(alignment, size);
  if (*memptr == nullptr) mvfield::encode::end_for_lack_of_memory();
  return 0;
}

int main(int argc, char** argv) {
  using namespace mvfield;
  std::set_new_handler(encode::end_for_lack_of_memory);
  return io::run_program("me-encode", "use fewer --threads, or a shorter --lookahead", [&] {
    io::recycle_freed_memory();
    if (const auto request = encode::parse_command_line(argc, argv)) encode::run(*request);
  });
}
