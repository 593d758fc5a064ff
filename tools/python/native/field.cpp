// What a field gives. Python allocates the arrays, and these functions fill them.
#include <algorithm>

#include "io/files/text.hpp"
#include "mvfield/draw.hpp"
#include "tools/python/native/bindings.hpp"

namespace mvfield::python {
namespace {

using Floats = nb::ndarray<float, nb::c_contig, nb::device::cpu>;
using Samples = nb::ndarray<nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using Rgb = nb::ndarray<std::uint8_t, nb::shape<-1, -1, 3>, nb::c_contig, nb::device::cpu>;

constexpr float kPixelsPerQuarter = 0.25F;

void copy_vectors(const Result& result, const Floats& pixels) {
  const std::span<const Match> matches = result.field.matches();
  if (pixels.size() != 2 * matches.size()) io::reject("the array does not fit the field");
  for (float* next = pixels.data(); const Match& match : matches) {
    *next++ = kPixelsPerQuarter * static_cast<float>(match.vector.x);
    *next++ = kPixelsPerQuarter * static_cast<float>(match.vector.y);
  }
}

/// The matches as 64-bit words: both vectors, the distortion, and the cost.
nb::ndarray<nb::numpy, const std::int64_t> match_words(nb::pointer_and_handle<Result> result) {
  static_assert(sizeof(Match) == 3 * sizeof(std::int64_t));
  const Grid& grid = result.p->field.grid();
  return {result.p->field.matches().data(),
          {static_cast<std::size_t>(grid.rows), static_cast<std::size_t>(grid.columns), 3},
          result.h};
}

nb::ndarray<nb::array_api, std::int16_t> device_vectors(nb::pointer_and_handle<Result> result) {
  const auto& [estimator, place, field] = *result.p;
  const Match* matches = field.best().device_matches();
  if (matches == nullptr) io::reject("the field was found on the CPU; read .vectors");
  const Grid& grid = field.grid();
  constexpr std::int64_t kStep = sizeof(Match) / sizeof(std::int16_t);
  // PyTorch has no read-only tensors.
  return {const_cast<Match*>(matches),
          {static_cast<std::size_t>(grid.rows), static_cast<std::size_t>(grid.columns), 2},
          result.h,
          {grid.columns * kStep, kStep, 1},
          nb::dtype<std::int16_t>(),
          place.gpu == Backend::cuda ? nb::device::cuda::value : nb::device::rocm::value,
          place.device};
}

/// `planes` are shaped as the reference's.
void predict(const Result& result, const Picture& reference, const std::vector<Samples>& planes) {
  MutablePicture prediction{};
  for (std::size_t i = 0; i < planes.size(); ++i) {
    prediction.at(i) = {planes[i].data(),
                        planes[i].stride(0) * static_cast<std::ptrdiff_t>(planes[i].itemsize())};
  }
  compensate(reference.image.format, result.field, reference.image.view, prediction);
}

void draw_on(const Result& result, const Picture& frame, const Picture& reference,
             bool later_reference, const Rgb& canvas, const Words& words) {
  Style style;
  for (const auto& [name, value] : words) set_option(style, name, value);
  DrawInput input{.field = result.field, .later_reference = later_reference};
  if (frame.place == Place{}) {
    input.frame = frame.image.view.planes[0];
    input.reference = reference.image.view.planes[0];
  }
  const Size size{static_cast<int>(canvas.shape(1)), static_cast<int>(canvas.shape(0))};
  draw(result.estimator.format(), input,
       Surface::packed_rgb(size, {canvas.data(), canvas.stride(0)}, "rgb"), style);
}

/// What Estimator::field_of() takes.
std::tuple<nb::bytes, int, int> stored(const Result& result) {
  std::vector<Match> all;
  for (int i = 0; i < result.field.layer_count(); ++i) {
    std::ranges::copy(result.field.layer(i).matches(), std::back_inserter(all));
  }
  const Weight weight = result.field.weight();
  return {nb::bytes(all.data(), all.size() * sizeof(Match)), weight.scale, weight.offset};
}

auto motion_of(const Result& result, double pixel_aspect) {
  const GlobalMotion motion = motion_stats(result.field, pixel_aspect).global;
  return std::tuple(motion.pan_x, motion.pan_y, motion.zoom, motion.rotation, motion.inliers);
}

template <Size Grid::* size>
std::pair<int, int> width_and_height(const Result& result) {
  return {(result.field.grid().*size).width, (result.field.grid().*size).height};
}

}  // namespace

void bind_fields(nb::module_& module) {
  nb::class_<Result>(module, "Result")
      .def_prop_ro("shape",
                   [](const Result& self) {
                     return std::pair(self.field.grid().rows, self.field.grid().columns);
                   })
      .def_prop_ro("block", &width_and_height<&Grid::block>)
      .def_prop_ro("step", &width_and_height<&Grid::step>)
      .def_prop_ro("backend", [](const Result& self) { return name_of(self.place.gpu); })
      .def_prop_ro("warning", [](const Result& self) { return self.estimator.backend().warning; })
      .def("copy_vectors", &copy_vectors)
      .def("match_words", &match_words)
      .def("device_vectors", &device_vectors)
      .def("columns", [](const Result& self) { return columns_of(self.estimator.settings()); })
      .def("rows", &rows_of)
      .def("stored", &stored)
      .def("global_motion", &motion_of, WithoutGil())
      .def("predict", &predict, WithoutGil())
      .def("draw", &draw_on, WithoutGil())
      .def(
          "dense_flow",
          [](const Result& self, const Floats& flow) {
            dense_flow(self.field, {flow.data(), flow.size()});
          },
          WithoutGil());
}

}  // namespace mvfield::python
