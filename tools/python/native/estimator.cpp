#include <cmath>
#include <cstring>

#include "io/files/text.hpp"
#include "tools/python/native/bindings.hpp"

namespace mvfield::python {
namespace {

/// In pixels, one for each block.
using HintArray = nb::ndarray<const float, nb::shape<-1, -1, 2>, nb::c_contig, nb::device::cpu>;

using Request = std::tuple<const Picture*, const Picture*, std::optional<HintArray>>;

std::vector<Hint> vectors_on(const Grid& grid, const HintArray& vectors, const char* noun) {
  if (std::cmp_not_equal(vectors.shape(0), grid.rows) ||
      std::cmp_not_equal(vectors.shape(1), grid.columns)) {
    io::reject("the {}s have the shape ({}, {}, 2); expected ({}, {}, 2)", noun, vectors.shape(0),
               vectors.shape(1), grid.rows, grid.columns);
  }
  const auto quarters = [&](float pixels) {
    if (!(std::abs(pixels) <= 8191))
      io::reject("a {} is {}; expected pixels within 8191", noun, pixels);
    return static_cast<std::int16_t>(std::lround(4 * pixels));
  };
  std::vector<Hint> hints;
  const float* next = vectors.data();
  for (int index = 0; index < grid.count(); ++index, next += 2) {
    hints.push_back({grid.area(index), {quarters(next[0]), quarters(next[1])}});
  }
  return hints;
}

/// An estimator, and what a sequence needs to make others like it.
struct Engine {
  Estimator estimator;
  Settings settings;
  Execution execution;

  Result result(const Estimator& finder, const Field& field) const {
    return {finder, {finder.backend().backend, execution.device}, field};
  }

  std::vector<Result> search(const std::vector<Request>& requests) const {
    std::vector<std::vector<Hint>> hints;
    std::vector<Pair> pairs;
    for (const auto& [frame, reference, given] : requests) {
      Pair& pair = pairs.emplace_back(estimator.prepare(frame->image.view),
                                      estimator.prepare(reference->image.view));
      if (given) pair.hints = hints.emplace_back(vectors_on(estimator.grid(), *given, "hint"));
    }
    std::vector<Field> fields(pairs.size());
    estimator.estimate(pairs, fields);
    std::vector<Result> results;
    results.reserve(fields.size());
    for (const Field& field : fields) results.push_back(result(estimator, field));
    return results;
  }

  Result score(const Picture& frame, const Picture& reference, const HintArray& vectors) const {
    std::vector<Candidate> candidates;
    for (const Hint& given : vectors_on(estimator.grid(), vectors, "vector")) {
      candidates.push_back({given.area, given.vector});
    }
    std::vector<Match> matches(candidates.size());
    estimator.score(estimator.prepare(frame.image.view), estimator.prepare(reference.image.view),
                    candidates, matches);
    return result(estimator, estimator.field_of(matches));
  }

  Result restore(const nb::bytes& stored, int scale, int offset) const {
    std::vector<Match> matches(stored.size() / sizeof(Match));
    std::memcpy(static_cast<void*>(matches.data()), stored.data(), matches.size() * sizeof(Match));
    return result(estimator, estimator.field_of(matches, {scale, offset}));
  }
};

Engine engine_for(const Picture& picture, const Options& options, std::uintptr_t stream,
                  bool fields_on_device, std::int64_t expected_pairs) {
  const nb::gil_scoped_release released;
  Execution execution = execution_for(options.execution, picture.place);
  execution.stream = reinterpret_cast<void*>(stream);
  execution.fields_on_device = fields_on_device;
  execution.expected_pairs = expected_pairs;
  return {Estimator(picture.image.format, options.settings, execution), options.settings,
          execution};
}

/// Python keeps the pictures, so a result names them by their numbers.
class Frames {
 public:
  /// The frame, its references with their fields, and its misfits.
  using Found = std::tuple<std::int64_t, std::vector<std::pair<std::int64_t, Result>>,
                           std::vector<std::int64_t>>;

  Frames(const Engine& engine, const std::vector<int>& offsets)
      : engine_(engine),
        sequence_(engine.settings, engine.execution,
                  {.offsets = offsets, .estimator = engine.estimator}) {}

  void push(std::int64_t number, const Picture& picture, bool searched) {
    const io::Image& image = picture.image;
    sequence_.push({image.format, image.view, image.storage, nullptr, number, !searched});
  }
  void flush() { sequence_.flush(); }
  void finish() { sequence_.finish(); }

  /// Passes over the frames that only serve as references.
  std::optional<Found> take() {
    std::optional<FrameResult> result = sequence_.take();
    while (result && result->frame->skip_search) result = sequence_.take();
    if (!result) return std::nullopt;
    Found found;
    auto& [number, fields, misfits] = found;
    number = result->frame->number;
    for (const auto& reference : result->references) {
      fields.emplace_back(reference.frame->number,
                          engine_.result(result->estimator, reference.field));
    }
    for (const SharedFrame& misfit : result->misfits) misfits.push_back(misfit->number);
    return found;
  }

 private:
  Engine engine_;
  Sequence sequence_;
};

}  // namespace

Execution execution_for(Execution execution, Place place) {
  if (place == Place{}) return execution;
  if (execution.backend != Backend::automatic && execution.backend != place.gpu) {
    io::reject("the arrays are on a {} device, but the back end is {}; move them, or name none",
               name_of(place.gpu), name_of(execution.backend));
  }
  if (execution.device != 0 && execution.device != place.device) {
    io::reject("the arrays are on device {}, not {}; move them, or name none", place.device,
               execution.device);
  }
  execution.backend = place.gpu;
  execution.device = place.device;
  return execution;
}

void bind_estimators(nb::module_& module) {
  nb::class_<Engine>(module, "Estimator")
      .def(nb::new_(&engine_for))
      .def("search", &Engine::search, WithoutGil())
      .def("score", &Engine::score, WithoutGil())
      .def("restore", &Engine::restore)
      .def_prop_ro("batch_size", [](const Engine& self) { return self.estimator.batch_size(); });
  nb::class_<Frames>(module, "Sequence")
      .def(nb::init<const Engine&, const std::vector<int>&>())
      .def("push", &Frames::push, WithoutGil())
      .def("flush", &Frames::flush, WithoutGil())
      .def("finish", &Frames::finish, WithoutGil())
      .def("take", &Frames::take);
}

}  // namespace mvfield::python
