
#include "io/video/ffmpeg_module.hpp"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "io/files/text.hpp"

namespace mvfield::io {
namespace {

constexpr const char* kModuleName = "libmvfield-ffmpeg.so";

/// The program, or the library that holds this code, as Python's extension does.
const char* own_file() {
  Dl_info symbol;
  link_map* file = nullptr;
  dladdr1(reinterpret_cast<void*>(own_file), &symbol, reinterpret_cast<void**>(&file),
          RTLD_DL_LINKMAP);
  return file != nullptr && file->l_name[0] != '\0' ? file->l_name : "/proc/self/exe";
}

/// Beside that file, in its ../lib, or else wherever the loader looks.
std::string module_path() {
  std::error_code error;
  const auto folder = std::filesystem::canonical(own_file(), error).parent_path();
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

const FfmpegModule& ffmpeg_module(std::string_view file) {
  if (const FfmpegModule* module = find_ffmpeg_module()) return *module;
  fail("{} needs FFmpeg ({}); use Y4M or raw YUV with --size, or build with FFmpeg's libraries",
       file, static_cast<const char*>(dlerror()));
}

}  // namespace mvfield::io
