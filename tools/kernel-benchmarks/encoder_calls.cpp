// usage: encoder-calls VIDEO
//
// Times the calls that an encoder makes, on one thread and the first frames of a video.
#include <chrono>
#include <cstdio>
#include <functional>

#include "io/video/video.hpp"
#include "mvfield/mvfield.hpp"

namespace {

using namespace mvfield;

constexpr int kTurns = 15;
constexpr int kCandidatesPerBlock = 8;

struct Call {
  const char* name;
  std::size_t count;  ///< Of the candidates or blocks. 0 for a search.
  std::function<void(const Pair&)> run;
  double seconds = 1e9;
};

void search_by_regions(const Estimator& estimator, Pair pair, Size region) {
  const Size picture = estimator.format().size;
  for (int y = 0; y < picture.height; y += region.height) {
    for (int x = 0; x < picture.width; x += region.width) {
      pair.region = {x, y, std::min(region.width, picture.width - x),
                     std::min(region.height, picture.height - y)};
      estimator.estimate(pair);
    }
  }
}

/// Vectors around each block's own, `step` quarter pixels apart.
std::vector<Candidate> candidates_near(const Field& field, int step) {
  std::vector<Candidate> candidates;
  for (int i = 0; i < field.grid().count(); ++i) {
    const Block block = field.best().block(i);
    const auto moved = [&](int component, int steps) {
      return static_cast<std::int16_t>((component & -step) + steps * step);
    };
    for (int k = 0; k < kCandidatesPerBlock; ++k) {
      const Vector v = block.match.vector;
      candidates.push_back({block.area, {moved(v.x, k % 3 - 1), moved(v.y, k / 3 - 1)}, v});
    }
  }
  return candidates;
}

/// The machine's speed drifts, so the calls take turns. Each gets frames with nothing cached.
void time_in_turns(std::span<Call> calls, const std::function<Pair()>& fresh_pair) {
  for (int turn = 0; turn < kTurns; ++turn) {
    for (Call& call : calls) {
      const Pair pair = fresh_pair();
      const auto start = std::chrono::steady_clock::now();
      call.run(pair);
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      call.seconds = std::min(call.seconds, taken.count());
    }
  }
}

void measure(const io::Image& reference, const io::Image& frame) {
  const Estimator estimator(frame.format, {}, {.backend = Backend::cpu, .threads = 1});
  const auto fresh_pair = [&] {
    return Pair{estimator.prepare(frame.view), estimator.prepare(reference.view)};
  };
  const Field field = estimator.estimate(fresh_pair());
  const std::vector<Candidate> whole = candidates_near(field, 4);
  const std::vector<Candidate> fractions = candidates_near(field, 1);
  const std::vector<Vector> others(whole.size(), Vector{1, 2});
  std::vector<Match> matches(whole.size());

  const Size size = frame.format.size;
  const auto by = [&](Size region) {
    return [&estimator, region](const Pair& pair) { search_by_regions(estimator, pair, region); };
  };
  Call calls[] = {
      {"search of the whole picture", 0, by(size)},
      {"search by rows of 64", 0, by({size.width, 64})},
      {"search by rows of 16", 0, by({size.width, 16})},
      {"search by 64x64 regions", 0, by({64, 64})},
      {"search by 16x16 regions", 0, by({16, 16})},
      {"score(), whole pixels", whole.size(),
       [&](const Pair& pair) { estimator.score(pair.frame, pair.reference, whole, matches); }},
      {"score(), quarter pixels", whole.size(),
       [&](const Pair& pair) { estimator.score(pair.frame, pair.reference, fractions, matches); }},
      {"score(), bi-predicted", whole.size(), [&](const Pair& pair) {
         estimator.score(pair.frame, pair.reference, fractions, matches, {}, {pair.frame, others});
       }}};
  time_in_turns(calls, fresh_pair);
  for (const Call& call : calls) {
    if (call.count == 0) {
      std::printf("%-30s%6.2f ms, %.2fx\n", call.name, call.seconds * 1e3,
                  call.seconds / calls[0].seconds);
    } else {
      std::printf("%-30s%6.0f ns for each 16x16 candidate\n", call.name,
                  call.seconds * 1e9 / static_cast<double>(call.count));
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw InvalidArgument("usage: encoder-calls VIDEO");
  const auto video = io::open_video(argv[1]);
  const std::optional<io::Image> reference = video->read();
  const std::optional<io::Image> frame = video->read();
  if (!reference || !frame) throw InvalidArgument("the video needs two frames");
  measure(*reference, *frame);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
