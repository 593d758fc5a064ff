// Results in words (report.cpp) and as JSON (json.cpp). Each string ends with a newline.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/vectors/mvf/convert.hpp"
#include "mvfield/devices.hpp"
#include "tools/me-cli/request.hpp"
#include "tools/me-cli/results.hpp"

namespace mvfield::cli {

std::string as_text(const Request& request, const EstimateResult& result);
std::string as_text(const Request& request, const BenchResult& result);
std::string as_text(const Request& request, const VerifyResult& result);
std::string as_text(const Request& request, const io::Conversion& result);
std::string as_text(const Request& request, const std::vector<Device>& devices);

std::string as_json(const Request& request, const EstimateResult& result);
std::string as_json(const Request& request, const BenchResult& result);
std::string as_json(const Request& request, const VerifyResult& result);
std::string as_json(const Request& request, const io::Conversion& result);
std::string as_json(const Request& request, const std::vector<Device>& devices);

std::string stats_line(std::int64_t frame, const FrameStats& stats);

std::string_view name_of(Memory memory);

}  // namespace mvfield::cli
