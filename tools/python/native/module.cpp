#include "io/video/damage.hpp"
#include "mvfield/draw.hpp"
#include "tools/python/native/bindings.hpp"

namespace mvfield::python {
namespace {

void bind_errors(nb::module_& module) {
  const nb::exception<Error> error(module, "Error");
  const nb::exception<BackendError> backend_error(module, "BackendError", error);
  const nb::exception<io::Damage> damage(module, "Damage", error);
  const nb::exception<InvalidArgument> invalid_argument(
      module, "InvalidArgument", nb::make_tuple(error, nb::handle(PyExc_ValueError)));
}

Options parse_options(const Words& words) {
  Options parsed;
  for (const auto& [name, value] : words) {
    set_option(parsed.settings, parsed.execution, name, value);
  }
  resolved(parsed.settings);  // A conflict shows now, and not at the first frame.
  return parsed;
}

nb::list listed(std::span<const Option> table) {
  nb::list rows;
  for (const Option& option : table) {
    rows.append(nb::make_tuple(option.name, option.values, option.fallback, option.help));
  }
  return rows;
}

nb::list listed_devices() {
  nb::list rows;
  for (const Device& device : devices()) {
    rows.append(nb::make_tuple(name_of(device.backend), device.index, device.available, device.name,
                               device.problem));
  }
  return rows;
}

void bind_options(nb::module_& module) {
  nb::class_<Options>(module, "Options")
      .def(nb::new_(&parse_options))
      .def_prop_ro("chroma", [](const Options& self) { return self.settings.chroma; });
  module.def("options", [] { return listed(options()); });
  module.def("draw_options", [] { return listed(draw_options()); });
  module.def("devices", &listed_devices);
  module.def("max_side", [] { return kMaxPictureSide; });
  module.def("version", &version);
}

}  // namespace
}  // namespace mvfield::python

NB_MODULE(_native, module) {
  using namespace mvfield::python;
  // The cache of estimators lives until the interpreter ends, which is no leak.
  nb::set_leak_warnings(false);
  bind_errors(module);
  bind_options(module);
  bind_pictures(module);
  bind_fields(module);
  bind_estimators(module);
  bind_files(module);
  bind_analysis(module);
  bind_temporal(module);
}
