// Settings decide what a field holds. Execution decides only where and how fast it is computed.
#pragma once

#include <cstdint>
#include <optional>

#include "mvfield/geometry.hpp"
#include "mvfield/modes.hpp"

namespace mvfield {

inline constexpr int kMinBlockSide = 4;
inline constexpr int kMaxBlockSide = 64;
inline constexpr int kMaxRange = 2048;
inline constexpr int kMaxLambda = 65535;
inline constexpr int kMaxQp = 69;
inline constexpr int kMaxCandidates = 8;

/// A preset's vectors may improve from one release to the next.
enum class Preset : std::uint8_t {
  fast,      ///< Whole pixels, for lookahead and real-time work.
  balanced,  ///< Quarter pixels, for encoding.
  best,      ///< Quarter pixels, at the lowest cost that we can find.
  smooth,    ///< True motion, for interpolation, denoising and tracking.
};

enum class Method : std::uint8_t { hier, full, tss, tdls, ntss, fss, ds, hexbs, epzs, umh };

/// Bounds on a vector component in quarter pixels, both included. They must admit 0.
struct Interval {
  int min = 0;
  int max = 0;
  friend constexpr bool operator==(Interval, Interval) = default;
};

/// An empty optional takes its value from the preset and the method.
struct Settings {
  Preset preset = Preset::balanced;
  Method method = Method::hier;
  std::optional<Size> block{};   ///< 16x16; 8x8 for `smooth`; 64, 32 or 16 with `partitions`.
  std::optional<int> overlap{};  ///< Pixels that neighbours share: 0; half a block for `smooth`.
  std::optional<int> range{};    ///< Pixels each way: 256; 32 for `full`.
  std::optional<Interval> limit_x{};  ///< In quarter pixels, as vectors are.
  std::optional<Interval> limit_y{};
  std::optional<int> subpel{};  ///< Positions in a pixel: 1, 2 or 4.
  Filter filter = Filter::h264;
  Metric metric = Metric::sad;
  std::optional<int> lambda{};  ///< The price of a bit in 8-bit SAD: 4.
  std::optional<int> qp{};      ///< Sets lambda from an H.264 or HEVC quantiser.
  Edge edge = Edge::extend;
  std::optional<int> edge_value{};  ///< Luma outside the picture for Edge::constant: 0.
  bool chroma = false;              ///< Adds Cb and Cr to the distortion.
  bool top_8_bits = false;          ///< Searches deep samples as if they had 8 bits.
  bool partitions = false;          ///< Searches every square and half from `block` to 8x8.
  bool fades = false;               ///< Estimates a Weight for each pair.
  bool intra = false;               ///< Also gives each block's cost without a reference.
  bool consistency = false;         ///< Also searches backwards, and flags blocks that agree.
  int candidates = 1;               ///< How many distinct vectors to keep for each block.
  /// For Preset::smooth: the lighting does not change, so samples are matched as they are. That is
  /// quicker.
  bool steady_light = false;

  friend bool operator==(const Settings&, const Settings&) = default;
};

/// The settings with the preset's choices filled in: block, overlap, range, subpel and lambda.
/// Throws InvalidArgument if a value is out of range or two of them conflict.
Settings resolved(const Settings& settings);

enum class Backend : std::uint8_t { automatic, reference, cpu, cuda, hip };

enum class Simd : std::uint8_t { automatic, portable, avx2, sse41, avx512, neon };

enum LogLevel : int {
  kLogInfo,     ///< Which back end was picked, and why.
  kLogWarning,  ///< A setting misses the tuned kernels, or a GPU failed and the CPU took over.
};

/// Where the library reports what it decides for itself. It never prints. Any thread may make the
/// call, and `line` lasts only until it returns.
struct Log {
  void (*write)(void* context, int level, const char* line) = nullptr;  ///< With a LogLevel.
  void* context = nullptr;

  void operator()(LogLevel level, const char* line) const {
    if (write != nullptr) write(context, level, line);
  }
};

struct Execution {
  Backend backend = Backend::automatic;
  int threads = 0;  ///< 0 uses every core. 1 runs on the caller's thread alone and starts none.
  Simd simd = Simd::automatic;
  int device = 0;  ///< Which GPU.
  /// A cudaStream_t or hipStream_t. Work starts after what is queued on it, and what is queued
  /// after submit() starts after the work.
  void* stream = nullptr;
  bool fields_on_device = false;  ///< Skips the download. Read Layer::device_matches() instead.
  /// Lets Backend::automatic weigh a GPU's start-up time. 0 means an endless stream.
  std::int64_t expected_pairs = 0;
  Log log{};
};

}  // namespace mvfield
