// A folder for a test's files, and small helpers to fill and read them.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "io/files/input_file.hpp"
#include "io/video/video.hpp"
#include "mvfield/error.hpp"

namespace mvfield::io {

class Scratch : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::string path(const std::string& name) const { return folder_ + "/" + name; }
  bool exists(const std::string& name) const { return std::filesystem::exists(path(name)); }
  std::string load(const std::string& name) const { return InputFile(path(name)).read_rest(); }

  /// Returns the file's path.
  std::string save(const std::string& name, const std::string& bytes) const {
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }

 private:
  std::string folder_ = testing::TempDir() + "mvfield-XXXXXX";
};

/// The message of the Error that `action` throws.
template <typename Action>
std::string error_of(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

inline std::vector<Image> read_all(VideoReader& reader) {
  std::vector<Image> images;
  while (auto image = reader.read()) images.push_back(*image);
  return images;
}

inline std::vector<Image> read_all(const std::string& path, const ReadOptions& options = {}) {
  return read_all(*open_video(path, options));
}

inline std::string packed(PlaneView plane, PlaneShape shape) {
  std::string bytes(shape.bytes(), '\0');
  pack_plane(plane, shape, reinterpret_cast<std::byte*>(bytes.data()));
  return bytes;
}

inline std::string packed(const Image& image, std::size_t plane) {
  return packed(image.view.planes[plane], plane_shape(image.format, plane));
}

/// Bytes that vary with `seed` and do not repeat soon. As 16-bit samples they fit in 9 bits.
inline std::string pattern(std::size_t bytes, std::size_t seed) {
  std::string result(bytes, '\0');
  for (std::size_t at = 0; at < bytes; ++at) {
    result[at] = static_cast<char>(at % 2 == 0 ? (at / 2 + 7 * seed) % 251 : at / 2 % 2);
  }
  return result;
}

}  // namespace mvfield::io
