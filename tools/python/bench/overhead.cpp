// The C++ side of overhead.py, which compiles and loads it.
#include <ctime>
#include <mvfield/mvfield.hpp>

extern "C" mvfield::Estimator* make_estimator(int width, int height, const char* preset) {
  mvfield::Settings settings;
  mvfield::Execution execution{.backend = mvfield::Backend::cpu, .threads = 1};
  mvfield::set_option(settings, execution, "preset", preset);
  return new mvfield::Estimator({.size = {width, height}}, settings, execution);
}

/// The thread's processor time for one pair, measured inside C++.
extern "C" double time_pair(const mvfield::Estimator* estimator, const void* current,
                            const void* reference) {
  const auto now = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  };
  const auto prepare = [&](const void* luma) {
    return estimator->prepare({.planes = {{{luma, estimator->format().size.width}}}});
  };
  const double start = now();
  estimator->estimate({prepare(current), prepare(reference)});
  return now() - start;
}
