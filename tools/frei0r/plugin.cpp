// A frei0r filter that draws each frame's motion from the one before.
#include <algorithm>
#include <cstdio>
#include <optional>
#include <sstream>
#include <utility>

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
    sequence_.reset();
    failed_ = false;
  }

  void update(const std::uint32_t* in, std::uint32_t* out) {
    if (in != out) std::copy_n(in, pixel_count(), out);
    if (failed_) return;
    failed_ = true;  // Unless it gets through, so that a fault is reported once.
    if (!sequence_) start();
    draw_on(out);
    warn_of_fallback();
    failed_ = false;
  }

 private:
  std::size_t pixel_count() const { return std::size_t(size_.width) * size_.height; }

  void start() {
    Settings settings;
    Execution execution;
    style_ = {};
    parse_options(options_, settings, execution, style_);
    sequence_.emplace(settings, execution);
  }

  void warn_of_fallback() {
    const std::string& warning = sequence_->estimator().backend().warning;
    if (warning.empty() || std::exchange(warned_, true)) return;
    std::fprintf(stderr, "mvfield: warning: %s\n", warning.c_str());
  }

  void draw_on(std::uint32_t* pixels) {
    const auto* rgba = reinterpret_cast<const std::uint8_t*>(pixels);
    const std::ptrdiff_t stride = size_.width * kPixelBytes;
    sequence_->push({.format = {size_},
                     .picture = {{{{rgba, stride}, {rgba + 1, stride}, {rgba + 2, stride}}}},
                     .rgb_step = kPixelBytes});
    sequence_->flush();
    const FrameResult result = sequence_->take().value();
    if (result.references.empty()) return;
    const FrameResult::Reference& previous = result.references[0];
    draw(result.frame->format,
         {previous.field, result.frame->picture.planes[0], previous.frame->picture.planes[0]},
         Surface::packed_rgb(size_, {pixels, stride}, "rgba"), style_);
  }

  Size size_;
  std::string options_;
  bool failed_ = false;
  bool warned_ = false;
  Style style_;
  std::optional<Sequence> sequence_;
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
