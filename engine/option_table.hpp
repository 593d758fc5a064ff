// Gives the members of a struct names, by which they are set from text and printed.
#pragma once

#include <functional>

#include "engine/option_values.hpp"
#include "mvfield/error.hpp"

namespace mvfield::detail {

/// `Values::group_of<Owner>` is the group of the options that are members of its base `Owner`.
template <class Values>
class OptionTable {
 public:
  template <class Owner, class Member, class Codec>
  void add(std::string_view name, Member Owner::*member, const Codec& codec,
           std::string_view fallback, std::string_view help) {
    const OptionGroup group = Values::template group_of<Owner>;
    options_.push_back({name, Codec::type, group, codec.values(), fallback, help});
    const auto set = [=](Values& values, std::string_view text) {
      const auto value = codec.parse(text);
      if (value) values.*member = *value;
      return value.has_value();
    };
    accessors_.push_back({set, [=](const Values& values) { return print(codec, values.*member); }});
  }

  std::span<const Option> options() const { return options_; }

  void set(Values& values, std::string_view name, std::string_view text) const {
    const std::size_t index = find(name);
    if (accessors_[index].set(values, text)) return;
    throw InvalidArgument(
        fmt::format("{} cannot be '{}'; it takes {}", name, text, options_[index].values));
  }

  std::string get(const Values& values, std::string_view name) const {
    return accessors_[find(name)].get(values);
  }

 private:
  struct Accessor {
    std::function<bool(Values&, std::string_view)> set;
    std::function<std::string(const Values&)> get;
  };

  template <class Codec, class Value>
  static std::string print(const Codec& codec, const Value& value) {
    return codec.print(value);
  }

  template <class Codec, class Value>
  static std::string print(const Codec& codec, const std::optional<Value>& value) {
    return value ? codec.print(*value) : "";
  }

  std::size_t find(std::string_view name) const {
    const auto found = std::ranges::find(options_, name, &Option::name);
    if (found == options_.end())
      throw InvalidArgument(fmt::format("there is no option '{}'", name));
    return static_cast<std::size_t>(found - options_.begin());
  }

  std::vector<Option> options_;
  std::vector<Accessor> accessors_;
};

}  // namespace mvfield::detail
