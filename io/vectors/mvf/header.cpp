
#include "io/vectors/mvf/header.hpp"

#include <algorithm>

#include "io/files/text.hpp"
#include "io/vectors/rows.hpp"
#include "mvfield/devices.hpp"
#include "mvfield/options.hpp"

namespace mvfield::io {
namespace {

constexpr std::string_view kMvfVersion = "1";

std::string recorded_name(std::string_view path) {
  return one_line(path.substr(path.find_last_of('/') + 1));
}

std::string offset_list(const std::vector<int>& offsets) {
  std::string list;
  for (const int offset : offsets) list += text("{}{}", list.empty() ? "" : ",", offset);
  return list;
}

}  // namespace

MvfHeader::MvfHeader(const FieldLayout& layout, const Source& source) {
  const auto add = [&](std::string_view key, std::string_view value) {
    if (!value.empty()) entries_.emplace_back(key, value);
  };
  add("version", kMvfVersion);
  add("engine", text("mvfield {}", version()));
  add("units", "quarter pixels");
  add("sign", "the block at (x, y) of frame is predicted from (x + mvx, y + mvy) of ref");
  add("source", recorded_name(source.input));
  add("reference", recorded_name(source.reference));
  add("mask", recorded_name(source.mask));
  add("hints", recorded_name(source.hints));
  add("refs", offset_list(source.offsets));
  add("bi", layout.joint ? "1" : "0");
  add("all-partitions", layout.all_partitions ? "1" : "0");
  const Settings settings = resolved(layout.settings);
  for (const Option& option : options()) {
    if (option.group != OptionGroup::search) continue;
    add(option.name, get_option(settings, {}, option.name));
  }
  add("columns", column_names(layout));
  read_layout();
}

MvfHeader::MvfHeader(std::string_view lines, const std::string& file) {
  for (const std::string_view line : split(lines, '\n')) {
    const std::size_t sign = line.find('=');
    if (sign == std::string_view::npos) continue;
    entries_.emplace_back(line.substr(0, sign), line.substr(sign + 1));
  }
  if (value("version") != kMvfVersion) {
    fail("{} is an .mvf file of version '{}', and this is version {}; use a newer mvfield", file,
         printable(value("version")), kMvfVersion);
  }
  try {
    read_layout();
  } catch (const InvalidArgument& error) {
    fail("{} has a header that makes no sense ({}); write the file again", file, error.what());
  }
}

void MvfHeader::read_layout() {
  Execution unused;
  for (const char* key :
       {"block", "overlap", "partitions", "candidates", "intra", "consistency", "fades"}) {
    set_option(layout_.settings, unused, key, value(key));
  }
  layout_.settings = resolved(layout_.settings);
  layout_.joint = value("bi") == "1";
  layout_.all_partitions = value("all-partitions") == "1";
  layout_.several_references = value("refs").find(',') != std::string_view::npos;
  if (!text("{},", value("columns")).starts_with(column_names(layout_) + ',')) {
    reject("its columns do not fit its settings");
  }
}

std::string_view MvfHeader::value(std::string_view key) const {
  const auto found = std::ranges::find(entries_, key, &Entry::first);
  return found == entries_.end() ? std::string_view() : found->second;
}

std::string MvfHeader::lines() const {
  std::string all;
  for (const auto& [key, value] : entries_) all += text("{}={}\n", key, value);
  return all;
}

std::string_view MvfHeader::unknown_columns() const {
  const std::string_view all = value("columns");
  return all.substr(std::min(column_names(layout_).size() + 1, all.size()));
}

std::string MvfHeader::difference(const MvfHeader& other) const {
  for (const auto* entries : {&entries_, &other.entries_}) {
    for (const Entry& entry : *entries) {
      const std::string_view ours = value(entry.first);
      const std::string_view theirs = other.value(entry.first);
      if (ours == theirs) continue;
      return text("{0}={1}, not {0}={2}", entry.first, ours.empty() ? "(none)" : ours,
                  theirs.empty() ? "(none)" : theirs);
    }
  }
  return "";
}

}  // namespace mvfield::io
