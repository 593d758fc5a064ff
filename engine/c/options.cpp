#include "mvfield/options.hpp"

#include "engine/c/boundary.hpp"
#include "mvfield/error.hpp"

using namespace mvfield;
using namespace mvfield::detail;

namespace {

static_assert(MVFIELD_OPTION_INTERVAL == static_cast<int>(OptionType::interval));

Execution& execution_of(mvfield_options* options) { return required(options, "options").execution; }

}  // namespace

mvfield_status mvfield_option_at(size_t index, const mvfield_option_info** info) {
  return guarded([&] {
    required(info, "info") = nullptr;
    static const OptionInfos infos(options());
    *info = infos.at(index);
  });
}

mvfield_status mvfield_options_create(mvfield_options** options) {
  return create(options, "options", [] { return mvfield_options{}; });
}

void mvfield_options_free(mvfield_options* options) { delete options; }

mvfield_status mvfield_options_set(mvfield_options* options, const char* name, const char* value) {
  return guarded([&] {
    auto& [settings, execution] = required(options, "options");
    set_option(settings, execution, &required(name, "name"), &required(value, "value"));
  });
}

mvfield_status mvfield_options_set_stream(mvfield_options* options, void* stream) {
  return guarded([&] { execution_of(options).stream = stream; });
}

mvfield_status mvfield_options_set_fields_on_device(mvfield_options* options, bool on_device) {
  return guarded([&] { execution_of(options).fields_on_device = on_device; });
}

mvfield_status mvfield_options_set_expected_pairs(mvfield_options* options, int64_t pairs) {
  return guarded([&] {
    if (pairs < 0) throw InvalidArgument("the expected pairs are negative; give 0 if unknown");
    execution_of(options).expected_pairs = pairs;
  });
}

mvfield_status mvfield_options_set_log(mvfield_options* options, mvfield_log log, void* context) {
  static_assert(int{MVFIELD_LOG_WARNING} == int{kLogWarning});
  return guarded([&] { execution_of(options).log = {log, context}; });
}

mvfield_status mvfield_estimator_option(const mvfield_estimator* estimator, const char* name,
                                        char* value, size_t capacity) {
  return guarded([&] {
    const Settings& settings = estimator_of(estimator).settings();
    const std::string text = get_option(settings, estimator->execution, &required(name, "name"));
    if (text.size() >= capacity) {
      throw InvalidArgument("the value needs " + std::to_string(text.size() + 1) + " bytes");
    }
    value[text.copy(&required(value, "value"), text.size())] = '\0';
  });
}
