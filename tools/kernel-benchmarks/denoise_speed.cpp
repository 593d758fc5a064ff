// usage: denoise-speed VIDEO BACKEND FRAMES
//
// Times the denoiser alone, on frames that already lie where the back end works. It plays the
// video's first frames forwards and backwards, with Gaussian noise of sigma 8.
#include <chrono>
#include <cstdio>
#include <random>

#include "io/files/program.hpp"
#include "io/files/text.hpp"
#include "io/video/video.hpp"
#include "mvfield/mvfield.hpp"

namespace mvfield {
namespace {

std::vector<OwnedPicture> noisy_frames(const char* path, const PixelWork& pixels) {
  const auto reader = io::open_video(path);
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): runs must be alike.
  std::normal_distribution<float> noise(0.5, 8);
  io::BufferPool pool;
  std::vector<OwnedPicture> frames;
  for (std::optional<io::Image> image; frames.size() < 16 && (image = reader->read());) {
    const Format format{image->format.size, 8, Chroma::yuv420};
    const io::Canvas canvas = io::packed_copy(io::converted(*image, format, pool), pool);
    for (auto& sample :
         std::span(io::row_of<std::uint8_t>(canvas.planes[0], 0), io::packed_bytes(format))) {
      sample = static_cast<std::uint8_t>(
          std::clamp(static_cast<float>(sample) + noise(random), 0.0F, 255.0F));
    }
    frames.push_back(pixels.copy(format, canvas.image.view, Memory::device));
  }
  if (frames.size() < 2) io::fail("{} has fewer than two frames; name a video", path);
  return frames;
}

void run(const char* path, const char* backend, std::int64_t count) {
  Settings unused;
  Execution execution;
  set_option(unused, execution, "backend", backend);
  const auto frames = noisy_frames(path, PixelWork(Estimator({{16, 16}}, {}, execution)));
  TemporalFilter filter({}, execution);
  const auto last = std::ssize(frames) - 1;
  std::int64_t pushed = 0;
  const auto filter_some = [&](std::int64_t wanted) {
    std::int64_t taken = 0;
    while (taken < wanted) {
      const OwnedPicture& frame = frames[std::abs(pushed++ % (2 * last) - last)];
      filter.push({frame.format, frame.view, frame.owner});
      while (filter.take()) ++taken;
    }
    return static_cast<double>(taken);
  };
  filter_some(count / 10);
  const auto start = std::chrono::steady_clock::now();
  const double done = filter_some(count);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::printf("%.1f frames a second on %s\n", done / seconds.count(),
              filter.estimator().backend().device.c_str());
}

}  // namespace
}  // namespace mvfield

int main(int argc, char** argv) {
  using namespace mvfield;
  return io::run_program("denoise-speed", "name a smaller video", [&] {
    const auto count = argc == 4 ? io::parse_integer(argv[3]) : std::nullopt;
    if (!count || *count < 1) io::reject("give a video, a back end and a number of frames");
    run(argv[1], argv[2], *count);
  });
}
