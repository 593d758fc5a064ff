// The objects of mvfield._native. The Python package makes them pleasant to use.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "io/video/image.hpp"
#include "mvfield/mvfield.hpp"

namespace mvfield::python {

namespace nb = nanobind;

using Array = nb::ndarray<nb::ro>;
using Words = std::map<std::string, std::string>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

struct Options {
  Settings settings;
  Execution execution;
};

/// Where an array lies.
struct Place {
  Backend gpu = Backend::automatic;  ///< That means the host.
  int device = 0;
  friend bool operator==(Place, Place) = default;
};

/// Pixels, and whatever keeps them alive.
struct Picture {
  io::Image image;
  Place place{};
  bool fetchable = false;  ///< NVDEC gave it, so the image's PixelWork can bring it to the host.
};

/// A field, and what it was found with.
struct Result {
  Estimator estimator;
  Place place;  ///< Of the search, and so of Layer::device_matches().
  Field field;
};

/// Arrays on a GPU are worked on there.
Execution execution_for(Execution execution, Place place);

/// The bytes of a frame's rows, as an .npy file holds them.
nb::bytes rows_of(const Result& result, std::int64_t frame, std::int64_t reference);
/// The names and the NumPy types of those rows' columns.
using Columns = std::vector<std::pair<std::string, std::string>>;
Columns columns_of(const Settings& settings);

void bind_pictures(nb::module_& module);
void bind_estimators(nb::module_& module);
void bind_fields(nb::module_& module);
void bind_files(nb::module_& module);
void bind_analysis(nb::module_& module);
void bind_temporal(nb::module_& module);

}  // namespace mvfield::python
