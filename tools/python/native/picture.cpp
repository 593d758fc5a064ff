// Views the caller's arrays as a picture, or says what they should have been.
#include "io/files/text.hpp"
#include "tools/python/native/bindings.hpp"

namespace mvfield::python {
namespace {

std::string shape_text(const Array& array) {
  std::string text;
  for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
    text += io::text("{}{}", axis == 0 ? "" : ", ", array.shape(axis));
  }
  return io::text("({})", text);
}

Size size_of(const Array& array, const std::string& name) {
  if (array.ndim() != 2) {
    io::reject("{} has the shape {}; expected (height, width), as of luma or one channel", name,
               shape_text(array));
  }
  const auto fits = [](std::size_t side) { return side >= 1 && side <= kMaxPictureSide; };
  if (!fits(array.shape(0)) || !fits(array.shape(1))) {
    io::reject("{} has the shape {}; expected sides of 1 to {}", name, shape_text(array),
               kMaxPictureSide);
  }
  return {static_cast<int>(array.shape(1)), static_cast<int>(array.shape(0))};
}

Place place_of(const Array& array, const std::string& name) {
  switch (array.device_type()) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
    case nb::device::rocm_host::value: return {};
    case nb::device::cuda::value:
    case nb::device::cuda_managed::value: return {Backend::cuda, array.device_id()};
    case nb::device::rocm::value: return {Backend::hip, array.device_id()};
    default: io::reject("{} is on a device that is neither CUDA's nor ROCm's; copy it", name);
  }
}

PlaneView view_of(const Array& array, Size size, Place place, const std::string& name) {
  if (size_of(array, name) != size) {
    io::reject("{} has the shape {}; expected ({}, {})", name, shape_text(array), size.height,
               size.width);
  }
  if (place_of(array, name) != place) io::reject("{} is not on the luma's device; move it", name);
  if (size.width > 1 && array.stride(1) != 1) {
    io::reject("{} has gaps within its rows; expected adjacent samples, so copy it", name);
  }
  const std::int64_t stride = size.height > 1 ? array.stride(0) : size.width;
  return {array.data(), stride * static_cast<std::ptrdiff_t>(array.itemsize())};
}

int depth_of(const Array& luma, std::optional<int> stated, const std::string& name) {
  const bool deep = luma.dtype() == nb::dtype<std::uint16_t>();
  if (!deep && luma.dtype() != nb::dtype<std::uint8_t>()) {
    throw nb::type_error(io::text("{} has the wrong type; expected uint8 or uint16", name).c_str());
  }
  if (deep && !stated) {
    io::reject("{} is uint16; say how many of its bits are used, as in depth=10", name);
  }
  const int depth = stated.value_or(8);
  if (deep != (depth > 8)) {
    io::reject("{} is {}, but depth is {}; expected uint8 for 8 bits, and uint16 for 9 to 16", name,
               deep ? "uint16" : "uint8", depth);
  }
  return depth;
}

/// Reading every sample would slow each call. A few catch the usual slip, which is data in the high
/// bits.
void spot_check_depth(const Format& format, PlaneView luma, const std::string& name) {
  if (format.depth == 8 || format.depth == 16) return;
  constexpr int kSpots = 8;
  const auto spot = [](int index, int side) { return (2 * index + 1) * side / (2 * kSpots); };
  for (int y = 0; y < kSpots; ++y) {
    const auto* row = io::row_of<std::uint16_t>(luma, spot(y, format.size.height));
    for (int x = 0; x < kSpots; ++x) {
      const int sample = row[spot(x, format.size.width)];
      if (sample >> format.depth == 0) continue;
      io::reject("{} has the sample {}, but depth is {}; raise depth, or shift the samples down",
                 name, sample, format.depth);
    }
  }
}

Chroma chroma_of(Size luma, const Array& cb, const std::string& name) {
  for (const Chroma chroma : {Chroma::yuv420, Chroma::yuv422, Chroma::yuv444, Chroma::yuv411}) {
    if (Format{.size = luma, .chroma = chroma}.chroma_size() == size_of(cb, name)) return chroma;
  }
  io::reject("{} has the shape {}; expected that of 4:2:0, 4:2:2, 4:4:4 or 4:1:1, rounded up", name,
             shape_text(cb));
}

Picture picture_of(std::vector<Array> planes, const std::optional<Array>& mask,
                   std::optional<int> depth, const std::string& name) {
  if (planes.size() != 1 && planes.size() != 3) {
    io::reject("{} has {} planes; expected luma alone, or (Y, Cb, Cr)", name, planes.size());
  }
  const Size size = size_of(planes[0], name);
  Picture picture{.image = {{size, depth_of(planes[0], depth, name)}},
                  .place = place_of(planes[0], name)};
  Format& format = picture.image.format;
  PictureView& view = picture.image.view;
  view.memory = picture.place == Place{} ? Memory::host : Memory::device;
  view.planes[0] = view_of(planes[0], size, picture.place, name);
  if (view.memory == Memory::host) spot_check_depth(format, view.planes[0], name);
  for (std::size_t i = 1; i < planes.size(); ++i) {
    const std::string plane = io::text("{} of {}", i == 1 ? "Cb" : "Cr", name);
    if (i == 1) format.chroma = chroma_of(size, planes[i], plane);
    depth_of(planes[i], format.depth, plane);
    view.planes[i] = view_of(planes[i], format.chroma_size(), picture.place, plane);
  }
  if (mask) {
    if (mask->itemsize() != 1) throw nb::type_error("the mask is too wide; expected bool or uint8");
    view.mask = view_of(*mask, size, picture.place, "the mask");
    planes.push_back(*mask);
  }
  picture.image.storage = std::make_shared<std::vector<Array>>(std::move(planes));
  return picture;
}

/// `rgb` is (height, width, 3), with no gaps within a row. `luma` has its type.
void write_luma(const nb::ndarray<nb::ro, nb::shape<-1, -1, 3>, nb::device::cpu>& rgb,
                const nb::ndarray<nb::ndim<2>, nb::c_contig, nb::device::cpu>& luma) {
  const auto bytes = static_cast<std::ptrdiff_t>(rgb.itemsize());
  const Size size{static_cast<int>(rgb.shape(1)), static_cast<int>(rgb.shape(0))};
  if (luma.nbytes() * 3 != rgb.nbytes()) io::reject("the luma does not fit the picture");
  PictureView view;
  for (std::ptrdiff_t colour = 0; PlaneView& plane : view.planes) {
    plane = {static_cast<const std::byte*>(rgb.data()) + colour++ * bytes, rgb.stride(0) * bytes};
  }
  rgb_to_luma({size, 8 * static_cast<int>(bytes)}, view, 3, {luma.data(), size.width * bytes});
}

/// Views of the planes, which keep the picture alive. Those on a GPU are for DLPack.
nb::list arrays_of(nb::pointer_and_handle<Picture> picture) {
  const io::Image& image = picture.p->image;
  const Place place = picture.p->place;
  nb::list planes;
  for (std::size_t i = 0; i < io::plane_count(image.format); ++i) {
    const auto [samples, rows, bytes] = io::plane_shape(image.format, i);
    const auto view = [&,
                       shape = std::array<std::size_t, 2>{static_cast<std::size_t>(rows),
                                                          static_cast<std::size_t>(samples)},
                       size = bytes]<class View>(int device) {
      const std::int64_t strides[] = {image.view.planes[i].stride / size, 1};
      return View(const_cast<void*>(image.view.planes[i].data), 2, shape.data(), picture.h, strides,
                  size == 1 ? nb::dtype<std::uint8_t>() : nb::dtype<std::uint16_t>(), device,
                  place.device);
    };
    const int gpu = place.gpu == Backend::hip ? nb::device::rocm::value : nb::device::cuda::value;
    place == Place{}
        ? planes.append(view.operator()<nb::ndarray<nb::numpy, nb::ro>>(nb::device::cpu::value))
        : planes.append(view.operator()<nb::ndarray<nb::array_api>>(gpu));
  }
  return planes;
}

nb::list planes_of(nb::pointer_and_handle<Picture> picture) {
  if (picture.p->place != Place{}) io::reject("the picture is on a GPU; give a copy on the host");
  return arrays_of(picture);
}

/// Pictures with the same one can share an estimator.
nb::tuple kind_of(const Picture& picture) {
  const Format& format = picture.image.format;
  return nb::make_tuple(format.size.height, format.size.width, format.depth,
                        static_cast<int>(format.chroma), static_cast<int>(picture.place.gpu),
                        picture.place.device);
}

std::string description_of(const Picture& picture) {
  const auto [gpu, device] = picture.place;
  const std::string format = io::describe(picture.image.format);
  return picture.place == Place{} ? format : io::text("{} on {}:{}", format, name_of(gpu), device);
}

}  // namespace

void bind_pictures(nb::module_& module) {
  module.def("rgb_to_luma", &write_luma, WithoutGil());
  nb::class_<Picture>(module, "Picture", nb::dynamic_attr())
      .def(nb::new_(&picture_of), nb::arg("planes"), nb::arg("mask").none(),
           nb::arg("depth").none(), nb::arg("name"))
      .def("planes", &planes_of)
      .def("arrays", &arrays_of)
      .def(
          "fetched",
          [](const Picture& self) {
            return self.fetchable ? Picture{io::on_host(self.image)} : self;
          },
          WithoutGil())
      .def("__str__", &description_of)
      .def_prop_ro("kind", &kind_of)
      .def_prop_ro("depth", [](const Picture& self) { return self.image.format.depth; })
      .def_prop_ro("address",
                   [](const Picture& self) {
                     return reinterpret_cast<std::uintptr_t>(self.image.view.planes[0].data);
                   })
      .def_prop_ro("on_host", [](const Picture& self) { return self.place == Place{}; })
      .def_prop_ro("shape", [](const Picture& self) {
        return std::pair(self.image.format.size.height, self.image.format.size.width);
      });
}

}  // namespace mvfield::python
