// Prints the vectors that an FFmpeg filter graph finds against each previous frame, as CSV.
// usage: mestimate_oracle 'movie=clip.y4m,mestimate=esa,buffersink@out'
#include <cstdint>
#include <cstdio>
#include <span>

extern "C" {
#include <libavfilter/avfilter.h>
#include <libavfilter/buffersink.h>
#include <libavutil/motion_vector.h>
}

namespace {

void print_vectors(int number, const AVFrame& frame) {
  const AVFrameSideData* side = av_frame_get_side_data(&frame, AV_FRAME_DATA_MOTION_VECTORS);
  if (side == nullptr) return;
  const auto* first = reinterpret_cast<const AVMotionVector*>(side->data);
  for (const AVMotionVector& vector : std::span(first, side->size / sizeof *first)) {
    if (vector.source >= 0) continue;
    std::printf("%d,%d,%d,%d,%d\n", number, vector.dst_x - vector.w / 2,
                vector.dst_y - vector.h / 2, vector.src_x - vector.dst_x,
                vector.src_y - vector.dst_y);
  }
}

}  // namespace

int main(int argc, char** argv) {
  AVFilterGraph* graph = avfilter_graph_alloc();
  AVFilterInOut* inputs = nullptr;
  AVFilterInOut* outputs = nullptr;
  if (argc != 2 || avfilter_graph_parse2(graph, argv[1], &inputs, &outputs) < 0 ||
      avfilter_graph_config(graph, nullptr) < 0) {
    return 1;
  }
  AVFilterContext* sink = avfilter_graph_get_filter(graph, "buffersink@out");
  AVFrame* frame = av_frame_alloc();
  std::puts("frame,x,y,mvx,mvy");
  for (int number = 0; av_buffersink_get_frame(sink, frame) >= 0; ++number) {
    if (number > 0) print_vectors(number, *frame);  // Frame 0 is matched with itself.
    av_frame_unref(frame);
  }
  av_frame_free(&frame);
  avfilter_graph_free(&graph);
}
