#include <algorithm>
#include <cstdio>
#include <exception>
#include <new>

#include "io/files/interrupt.hpp"
#include "io/files/output_file.hpp"
#include "io/files/text.hpp"
#include "tools/me-cli/commands.hpp"
#include "tools/me-cli/report.hpp"

namespace mvfield::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongCommandLine = 2;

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

int complain(const char* message, int status) {
  std::fprintf(stderr, "me-cli: %s\n", io::one_line(message).c_str());
  return status;
}

}  // namespace
}  // namespace mvfield::cli

int main(int argc, char** argv) {
  using namespace mvfield::cli;
  try {
    mvfield::io::let_writes_fail();
    mvfield::io::watch_for_interrupts();
    if (const auto request = parse_command_line(argc, argv)) run(*request);
    return 0;
  } catch (const mvfield::InvalidArgument& error) {
    return complain(error.what(), kWrongCommandLine);
  } catch (const std::bad_alloc&) {
    return complain("out of memory; use fewer or nearer references, or fewer --frames", kFailure);
  } catch (const std::exception& error) {
    return complain(error.what(), kFailure);
  }
}
