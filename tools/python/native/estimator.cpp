#include <cmath>

#include "io/files/text.hpp"
#include "tools/python/native/bindings.hpp"

namespace mvfield::python {
namespace {

/// In pixels, one for each block.
using HintArray = nb::ndarray<const float, nb::shape<-1, -1, 2>, nb::c_contig, nb::device::cpu>;

struct Prepared {
  std::shared_ptr<const void> pixels;  ///< First, so that it outlives the frame.
  Frame frame;
};

using Request = std::tuple<const Prepared*, const Prepared*, std::optional<HintArray>>;

/// Arrays on a GPU are searched there.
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

std::int16_t quarter_pixels(float pixels) {
  if (!(std::abs(pixels) <= 8191)) io::reject("a hint is {}; expected pixels within 8191", pixels);
  return static_cast<std::int16_t>(std::lround(4 * pixels));
}

std::vector<Hint> hints_on(const Grid& grid, const HintArray& vectors) {
  if (std::cmp_not_equal(vectors.shape(0), grid.rows) ||
      std::cmp_not_equal(vectors.shape(1), grid.columns)) {
    io::reject("the hints have the shape ({}, {}, 2); expected ({}, {}, 2)", vectors.shape(0),
               vectors.shape(1), grid.rows, grid.columns);
  }
  std::vector<Hint> hints;
  const float* next = vectors.data();
  for (int index = 0; index < grid.count(); ++index, next += 2) {
    hints.push_back({grid.area(index), {quarter_pixels(next[0]), quarter_pixels(next[1])}});
  }
  return hints;
}

class Searcher {
 public:
  Searcher(const Format& format, const Settings& settings, const Execution& execution)
      : estimator_(format, settings, execution), device_(execution.device) {}

  const Estimator& estimator() const { return estimator_; }

  Prepared prepare(const Picture& picture) const {
    return {picture.image.storage, estimator_.prepare(picture.image.view)};
  }

  std::vector<Result> search(const std::vector<Request>& requests) const {
    std::vector<Pair> pairs;
    std::vector<std::vector<Hint>> hints;
    for (const auto& [frame, reference, given] : requests) {
      Pair& pair = pairs.emplace_back(frame->frame, reference->frame);
      if (given) pair.hints = hints.emplace_back(hints_on(estimator_.grid(), *given));
    }
    std::vector<Field> fields(pairs.size());
    estimator_.estimate(pairs, fields);
    std::vector<Result> results;
    results.reserve(fields.size());
    for (const Field& field : fields) {
      results.push_back({estimator_, {estimator_.backend().backend, device_}, field});
    }
    return results;
  }

 private:
  Estimator estimator_;
  int device_;
};

Searcher searcher_for(const Picture& picture, const Options& options, std::uintptr_t stream,
                      bool fields_on_device, std::int64_t expected_pairs) {
  const nb::gil_scoped_release released;
  Execution execution = execution_for(options.execution, picture.place);
  execution.stream = reinterpret_cast<void*>(stream);
  execution.fields_on_device = fields_on_device;
  execution.expected_pairs = expected_pairs;
  return {picture.image.format, options.settings, execution};
}

}  // namespace

void bind_estimators(nb::module_& module) {
  nb::class_<Prepared>(module, "Prepared");  // NOLINT(bugprone-unused-raii): it registers the type.
  nb::class_<Searcher>(module, "Searcher")
      .def(nb::new_(&searcher_for))
      .def("prepare", &Searcher::prepare, WithoutGil())
      .def("search", &Searcher::search, WithoutGil())
      .def_prop_ro("warning",
                   [](const Searcher& self) { return self.estimator().backend().warning; })
      .def_prop_ro("batch_size",
                   [](const Searcher& self) { return self.estimator().batch_size(); });
}

}  // namespace mvfield::python
