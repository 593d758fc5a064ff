
#include "io/video/ffmpeg_module.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "io/files/text.hpp"

namespace mvfield::io {
namespace {

constexpr const char* kModuleName = "libmvfield-ffmpeg.so";

/// Beside the program, in its ../lib, or else wherever the loader looks.
std::string module_path() {
  std::error_code error;
  const auto folder = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  for (const auto& path : {folder / kModuleName, folder.parent_path() / "lib" / kModuleName}) {
    if (path.is_absolute() && std::filesystem::exists(path, error)) return path;
  }
  return kModuleName;
}

}  // namespace

const FfmpegModule* find_ffmpeg_module() {
  void* const module = dlopen(module_path().c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* const entry = module != nullptr ? dlsym(module, "mvfield_ffmpeg_module") : nullptr;
  return entry != nullptr ? reinterpret_cast<decltype(&mvfield_ffmpeg_module)>(entry)() : nullptr;
}

const FfmpegModule& ffmpeg_module(const std::string& file) {
  if (const FfmpegModule* module = find_ffmpeg_module()) return *module;
  fail("{} needs FFmpeg ({}); use Y4M or raw YUV with --size, or build with FFmpeg's libraries",
       file, static_cast<const char*>(dlerror()));
}

}  // namespace mvfield::io
