#include <algorithm>
#include <cstdio>

#include "io/files/output_file.hpp"
#include "io/files/program.hpp"
#include "io/files/text.hpp"
#include "tools/me-cli/commands.hpp"
#include "tools/me-cli/report.hpp"

namespace mvfield::cli {
namespace {

template <typename Result>
void report(const Request& request, const Result& result) {
  const bool stdout_taken = std::ranges::any_of(request.files_written(), io::is_standard_output);
  std::FILE* const stream = stdout_taken ? stderr : stdout;
  const std::string summary = request.json ? as_json(request, result) : as_text(request, result);
  if (std::fputs(summary.c_str(), stream) < 0 || std::fflush(stream) != 0) {
    io::fail("cannot print the summary: {}; check where the output goes", io::system_reason());
  }
}

void run(const Request& request) {
  switch (request.command) {
    case Command::estimate:
    case Command::draw:
    case Command::compensate: return report(request, estimate(request));
    case Command::denoise:
    case Command::prefilter: return report(request, filter(request));
    case Command::bench: return report(request, bench(request));
    case Command::convert: return report(request, io::convert_mvf(request.parts, request.outputs));
    case Command::devices: return report(request, devices());
    case Command::verify: break;
  }
  const VerifyResult result = verify(request);
  report(request, result);
  if (!result.identical()) {
    io::fail("a back end differs from the reference; avoid it, and report this command as a bug");
  }
}

}  // namespace
}  // namespace mvfield::cli

int main(int argc, char** argv) {
  using namespace mvfield;
  return io::run_program("me-cli", "use fewer --threads, nearer references, or fewer --frames",
                         [&] {
                           io::recycle_freed_memory();
                           io::watch_for_interrupts();
                           if (const auto request = cli::parse_command_line(argc, argv))
                             cli::run(*request);
                         });
}
