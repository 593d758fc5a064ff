// A frei0r filter that draws each frame's motion from the one before.
#include <algorithm>
#include <cstdio>
#include <optional>
#include <sstream>
#include <utility>
#include <vector>

#include "mvfield/mvfield.hpp"

extern "C" {
#include <frei0r.h>
}

namespace mvfield {
namespace {

constexpr std::ptrdiff_t kPixelBytes = 4;

/// Reads such lists as "draw=flow,preset=smooth". A name alone switches its option on.
void parse_options(std::string list, Settings& settings, Execution& execution, Style& style) {
  std::ranges::replace(list, ',', ' ');
  std::istringstream words(list);
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    const std::string value = equals == std::string::npos ? "1" : word.substr(equals + 1);
    std::string name = word.substr(0, equals);
    std::ranges::replace(name, '_', '-');
    if (std::ranges::count(draw_options(), name, &Option::name) > 0) {
      set_option(style, name, value);
    } else {
      set_option(settings, execution, name, value);
    }
  }
}

class Plugin {
 public:
  explicit Plugin(Size size) : size_(size) {}

  const std::string& options() const { return options_; }

  /// Some hosts set every parameter before every frame.
  void set_options(const std::string& options) {
    if (options == options_) return;
    options_ = options;
    previous_.frame = {};
    estimator_.reset();
    failed_ = false;
  }

  void update(const std::uint32_t* in, std::uint32_t* out) {
    if (in != out) std::copy_n(in, pixel_count(), out);
    if (failed_) return;
    failed_ = true;  // Unless it gets through, so that a fault is reported once.
    if (!estimator_) start();
    draw_on(out);
    warn_of_fallback();
    failed_ = false;
  }

 private:
  /// In the order that lets the frame go before its pixels.
  struct Luma {
    std::vector<std::uint8_t> samples;
    Frame frame;
  };

  std::size_t pixel_count() const { return std::size_t(size_.width) * size_.height; }
  PlaneView plane_of(const Luma& luma) const { return {luma.samples.data(), size_.width}; }

  void start() {
    Settings settings;
    Execution execution;
    style_ = {};
    parse_options(options_, settings, execution, style_);
    estimator_.emplace(Format{size_}, settings, execution);
  }

  void warn_of_fallback() {
    const std::string& warning = estimator_->backend().warning;
    if (warning.empty() || std::exchange(warned_, true)) return;
    std::fprintf(stderr, "mvfield: warning: %s\n", warning.c_str());
  }

  /// Full-range BT.601.
  void take_luma(const std::uint8_t* rgba) {
    current_.frame = {};
    current_.samples.resize(pixel_count());
    for (std::uint8_t& luma : current_.samples) {
      luma = static_cast<std::uint8_t>((77 * rgba[0] + 150 * rgba[1] + 29 * rgba[2] + 128) >> 8);
      rgba += kPixelBytes;
    }
    current_.frame = estimator_->prepare({{plane_of(current_)}});
  }

  void draw_on(std::uint32_t* pixels) {
    take_luma(reinterpret_cast<const std::uint8_t*>(pixels));
    if (previous_.frame) {
      const DrawInput input{estimator_->estimate({current_.frame, previous_.frame}),
                            plane_of(current_), plane_of(previous_)};
      const Surface surface =
          Surface::packed_rgb(size_, {pixels, size_.width * kPixelBytes}, "rgba");
      draw(estimator_->format(), input, surface, style_);
    }
    std::swap(current_, previous_);
  }

  Size size_;
  std::string options_;
  bool failed_ = false;
  bool warned_ = false;
  Style style_;
  std::optional<Estimator> estimator_;
  Luma current_;
  Luma previous_;
};

/// frei0r has no way to refuse a value or a frame, so a fault can only be printed.
template <class Body>
void with_plugin(f0r_instance_t instance, Body body) noexcept {
  try {
    body(*static_cast<Plugin*>(instance));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "mvfield: %s; frames pass through unchanged\n", error.what());
  }
}

}  // namespace
}  // namespace mvfield

using mvfield::Plugin;
using mvfield::with_plugin;

int f0r_init() { return 1; }

void f0r_deinit() {}

void f0r_get_plugin_info(f0r_plugin_info_t* info) {
  *info = {.name = "mvfield",
           .author = "The mvfield project",
           .plugin_type = F0R_PLUGIN_TYPE_FILTER,
           .color_model = F0R_COLOR_MODEL_RGBA8888,
           .frei0r_version = FREI0R_MAJOR_VERSION,
           .major_version = MVFIELD_MAJOR,
           .minor_version = MVFIELD_MINOR,
           .num_params = 1,
           .explanation = "Draws each frame's motion from the one before"};
}

void f0r_get_param_info(f0r_param_info_t* info, int /*param_index*/) {
  *info = {"options", F0R_PARAM_STRING, "Named options, such as draw=flow,preset=smooth"};
}

f0r_instance_t f0r_construct(unsigned width, unsigned height) {
  return new (std::nothrow) Plugin({static_cast<int>(width), static_cast<int>(height)});
}

void f0r_destruct(f0r_instance_t instance) { delete static_cast<Plugin*>(instance); }

void f0r_set_param_value(f0r_instance_t instance, f0r_param_t param, int param_index) {
  if (param_index != 0) return;
  const char* text = *static_cast<f0r_param_string*>(param);
  with_plugin(instance, [&](Plugin& plugin) { plugin.set_options(text != nullptr ? text : ""); });
}

void f0r_get_param_value(f0r_instance_t instance, f0r_param_t param, int param_index) {
  if (param_index != 0) return;
  *static_cast<const char**>(param) = static_cast<Plugin*>(instance)->options().c_str();
}

void f0r_update(f0r_instance_t instance, double /*time*/, const std::uint32_t* inframe,
                std::uint32_t* outframe) {
  with_plugin(instance, [&](Plugin& plugin) { plugin.update(inframe, outframe); });
}
