// Video in, the rules for damage to what PyAV decodes, and vector files in and out.
#include <filesystem>

#include "io/files/paths.hpp"
#include "io/files/text.hpp"
#include "io/vectors/mvf/convert.hpp"
#include "io/vectors/mvf/file.hpp"
#include "io/video/ffmpeg_module.hpp"
#include "io/video/signatures.hpp"
#include "io/video/video.hpp"
#include "tools/python/native/bindings.hpp"

namespace mvfield::python {
namespace {

template <class Value>
Value stored(Value value) {
  return value;
}

float stored(io::QuarterPixels value) { return static_cast<float>(value.count) / 4; }

Columns columns_of(const io::FieldLayout& layout) {
  Columns columns;
  io::visit_columns({}, layout, [&](const char* name, auto value) {
    using Stored = decltype(stored(value));
    columns.emplace_back(name,
                         io::text("{}{}", std::is_integral_v<Stored> ? 'i' : 'f', sizeof(Stored)));
  });
  return columns;
}

nb::bytes packed(const io::FrameRows& frame, const io::FieldLayout& layout) {
  std::string bytes;
  for (const io::Row& row : frame.rows) {
    io::visit_columns(row, layout, [&](const char* /*name*/, auto value) {
      const auto number = stored(value);
      bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
    });
  }
  return nb::bytes(bytes.data(), bytes.size());
}

using Sides = std::optional<std::pair<int, int>>;

io::ReadOptions raw_options(Sides size, const std::string& pixel_format) {
  io::ReadOptions options{.pixel_format = pixel_format};
  if (size) options.size = Size{size->first, size->second};
  return options;
}

/// A Landmark as a tuple, which Dask can send to a worker.
using Landmark = std::tuple<std::int64_t, std::int64_t, std::int64_t, std::int64_t, int,
                            std::vector<std::uint8_t>>;

class Video {
 public:
  Video(const std::string& path, const Options& search, Sides size, const std::string& pixel_format,
        std::string_view damage, std::string_view decoder,
        std::pair<std::int64_t, std::int64_t> frames, const std::optional<Landmark>& landmark)
      : device_(search.execution.device) {
    io::ReadOptions options = raw_options(size, pixel_format);
    options.chroma = search.settings.chroma;
    options.threads = search.execution.threads;
    options.damage = io::parse_on_damage(damage);
    std::tie(options.first, options.end) = frames;
    if (const io::Decoder asked = io::parse_decoder(decoder); asked != io::Decoder::cpu) {
      options.gpu = std::make_shared<io::NvdecGpu>(asked, search.settings, search.execution, true);
    }
    if (landmark) {
      const auto& [frame, packet, position, time, bytes, headers] = *landmark;
      options.landmark = {frame, packet, position, time, bytes, {headers.begin(), headers.end()}};
    }
    reader_ = io::open_video(path, options);
  }

  std::vector<std::string> notes() const { return reader_->notes(); }
  io::VideoInfo info() const { return reader_->info(); }
  std::int64_t seek(std::int64_t frame) { return reader_->seek(frame); }
  bool skip() { return reader_->skip(); }

  std::optional<Picture> read() {
    const std::optional<io::Image> image = reader_->read();
    if (!image) return std::nullopt;
    if (image->on_device()) return Picture{*image, {Backend::cuda, device_}, true};
    Picture picture{io::planar(*image, pool_)};
    picture.image.time = image->time;
    return picture;
  }

  /// About how many frames there are, and the landmarks.
  std::pair<std::int64_t, std::vector<Landmark>> survey() {
    const io::Survey found = reader_->survey();
    std::vector<Landmark> landmarks;
    landmarks.reserve(found.landmarks.size());
    for (const auto& [frame, packet, position, time, bytes, headers] : found.landmarks) {
      landmarks.push_back({frame, packet, position, time, bytes, {headers.begin(), headers.end()}});
    }
    return {found.packets > 0 ? found.packets : reader_->info().frames, landmarks};
  }

 private:
  int device_;
  std::unique_ptr<io::VideoReader> reader_;
  io::BufferPool pool_;
};

class Writer {
 public:
  /// A reference's number and picture, and the field towards it.
  using Link = std::tuple<std::int64_t, const Picture*, const Result*>;

  Writer(const std::string& path, const Options& options, const std::string& source,
         const std::vector<int>& offsets)
      : chroma_(options.settings.chroma),
        fingerprints_(io::is_mvf_path(path)),
        writer_(io::create_field_writer(
            path,
            {.settings = resolved(options.settings), .several_references = offsets.size() > 1},
            {.input = source, .offsets = offsets})),
        work_(std::in_place, options.execution.threads) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  /// A thread needs the GIL to let go of an array.
  ~Writer() {
    const nb::gil_scoped_release released;
    work_.reset();
  }

  void write(std::int64_t number, const Picture& picture, const std::vector<Link>& links) {
    const Format& format = picture.image.format;
    io::FrameFields fields{.frame = number, .origin = {format.size, format.depth}};
    std::vector images{picture.image};
    for (const auto& [reference_number, reference, result] : links) {
      fields.pairs.push_back({reference_number, result->field});
      images.push_back(reference->image);
    }
    work_.value().add([this, fields, images]() mutable {
      if (fingerprints_) sign(fields, images);
      return writer_->encode(fields);
    });
  }

  void commit() {
    work_.value().finish();
    writer_->finish();
    writer_->commit();
  }

 private:
  /// The frame comes before its references.
  void sign(io::FrameFields& fields, std::span<const io::Image> images) const {
    io::take_fingerprints(images, chroma_);
    fields.origin.samples = io::fingerprint(images[0], chroma_);
    for (std::size_t i = 1; const io::PairField& pair : fields.pairs) {
      fields.origin.links.push_back({pair.reference, io::fingerprint(images[i++], chroma_)});
    }
  }

  bool chroma_;
  bool fingerprints_;
  std::unique_ptr<io::FieldWriter> writer_;
  std::optional<io::OrderedWork> work_;
};

void check_output(const std::string& source, const std::string& output) {
  io::check_field_path(output);
  io::check_clashes({&source, 1}, {&output, 1});
}

bool needs_ffmpeg(const std::string& path, Sides size, const std::string& pixel_format) {
  return io::needs_ffmpeg(path, raw_options(size, pixel_format));
}

bool is_tiled(const std::string& path) {
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(path, unreadable)) return false;
  io::InputFile file(path);
  return io::is_tiled(file);
}

std::string check_raw_options(const std::string& path, const Picture& picture, Sides size) {
  return io::check_raw_options(path, picture.image.format.size, raw_options(size, ""));
}

void bind_damage_watch(nb::module_& module) {
  using io::DamageWatch;
  using Log = std::vector<io::LogLine>;
  using Time = std::optional<std::int64_t>;
  nb::class_<DamageWatch>(module, "DamageWatch")
      .def("__init__",
           [](DamageWatch* self, const std::string& file, const std::string& container,
              const std::string& codec, int id, bool reorders, bool wrapped, const Log& log,
              std::string_view damage) {
             new (self) DamageWatch({file, container, codec, id, reorders, wrapped, log},
                                    io::parse_on_damage(damage));
           })
      .def("wants_packet", &DamageWatch::wants_packet)
      .def("add_packet",
           [](DamageWatch& self, std::tuple<Time, Time, bool, bool, bool> facts, const Log& log) {
             const auto [pts, dts, key, corrupt, empty] = facts;
             self.add_packet({pts, dts, key, corrupt, empty}, log);
           })
      .def("end_packets", &DamageWatch::end_packets)
      .def("next_turn",
           [](DamageWatch& self) {
             constexpr std::array kActions{"send", "skip", "drain"};
             const DamageWatch::Turn turn = self.next_turn();
             return std::tuple(kActions.at(static_cast<std::size_t>(turn.action)), turn.packet,
                               turn.pts);
           })
      .def("hear_decoder", &DamageWatch::hear_decoder)
      .def("decoder_failed", &DamageWatch::decoder_failed)
      .def("add_frame", &DamageWatch::add_frame, nb::arg().none(), nb::arg(), nb::arg())
      .def("end_frames", &DamageWatch::end_frames)
      .def("notes", &DamageWatch::notes);
  module.def("excuse", [](const std::string& cause, std::string_view damage, std::int64_t frames) {
    return io::Damage(cause).excuse(io::parse_on_damage(damage), frames);
  });
}

std::vector<std::int64_t> numbers_matching(const std::string& pattern) {
  std::vector<std::int64_t> numbers;
  for (const io::NumberedPath& file : io::matching_files(pattern)) numbers.push_back(file.number);
  return numbers;
}

/// Holds the GIL, which guards the file's position.
void bind_reader(nb::module_& module) {
  using io::MvfReader;
  nb::class_<MvfReader>(module, "Reader")
      .def(nb::init<const std::string&>())
      .def_prop_ro("first", &MvfReader::first)
      .def_prop_ro("end", &MvfReader::end)
      .def("header", [](const MvfReader& self) { return self.header().entries(); })
      .def("columns", [](const MvfReader& self) { return columns_of(self.header().layout()); })
      .def("rows", [](MvfReader& self, std::int64_t frame) {
        return packed(self.read(frame), self.header().layout());
      });
}

}  // namespace

Columns columns_of(const Settings& settings) { return columns_of(io::FieldLayout{settings}); }

nb::bytes rows_of(const Result& result, std::int64_t frame, std::int64_t reference) {
  const io::FieldLayout layout{result.estimator.settings()};
  io::FrameRows rows;
  io::collect_rows({frame, {{reference, result.field}}}, layout, rows);
  return packed(rows, layout);
}

void bind_files(nb::module_& module) {
  using Paths = std::vector<std::string>;
  nb::class_<io::VideoInfo>(module, "VideoInfo")
      .def_ro("frames", &io::VideoInfo::frames)
      .def("facts", [](const io::VideoInfo& self, std::int64_t number, const Picture& picture) {
        return std::tuple(io::seconds_at(self, number, picture.image.time), io::pixel_aspect(self),
                          self.matrix, io::is_full_range(self, picture.image.format));
      });
  nb::class_<Video>(module, "Video")
      .def(nb::init<const std::string&, const Options&, Sides, const std::string&, std::string_view,
                    std::string_view, std::pair<std::int64_t, std::int64_t>,
                    const std::optional<Landmark>&>(),
           nb::arg("path"), nb::arg("options"), nb::arg("size").none(), nb::arg("pix_fmt"),
           nb::arg("damage"), nb::arg("decoder"), nb::arg("frames"), nb::arg("landmark").none(),
           WithoutGil())
      .def("survey", &Video::survey, WithoutGil())
      .def("seek", &Video::seek, WithoutGil())
      .def_prop_ro("notes", &Video::notes)
      .def_prop_ro("info", &Video::info)
      .def("read", &Video::read, WithoutGil())
      .def("skip", &Video::skip, WithoutGil());
  nb::class_<Writer>(module, "Writer")
      .def(nb::init<const std::string&, const Options&, const std::string&,
                    const std::vector<int>&>())
      .def("write", &Writer::write, WithoutGil())
      .def("commit", &Writer::commit, WithoutGil());
  bind_reader(module);
  module.def(
      "convert", [](const Paths& parts, const Paths& outputs) { io::convert_mvf(parts, outputs); },
      WithoutGil());
  module.def("check_output", &check_output);
  module.def("needs_ffmpeg", &needs_ffmpeg, nb::arg("path"), nb::arg("size").none(),
             nb::arg("pix_fmt"));
  module.def("check_raw_options", &check_raw_options, nb::arg("path"), nb::arg("picture"),
             nb::arg("size").none());
  module.def("is_tiled", &is_tiled);
  module.def("has_ffmpeg", [] { return io::find_ffmpeg_module() != nullptr; });
  module.def("check_damage", [](std::string_view word) { io::parse_on_damage(word); });
  bind_damage_watch(module);
  module.def("numbers_matching", &numbers_matching);
}

}  // namespace mvfield::python
