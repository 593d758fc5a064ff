// Feeds grey frames from standard input to a filter graph, in ways that ffmpeg itself never would,
// and prints the vectors that come out as CSV. Each frame has a stride of its own, no timestamp,
// and stale vectors. mestimate copes with none of these, so --plain leaves them out.
// usage: feed [--plain] GRAPH WxH...    with a size for each frame
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "libavfilter/avfilter.h"
#include "libavfilter/buffersink.h"
#include "libavfilter/buffersrc.h"
#include "libavutil/motion_vector.h"

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "feed: could not %s\n", what);
  exit(1);
}

static AVFrame* read_frame(const char* size, int padding) {
  AVFrame* frame = av_frame_alloc();
  require(sscanf(size, "%dx%d", &frame->width, &frame->height) == 2, "read a size");
  frame->format = AV_PIX_FMT_GRAY8;
  frame->linesize[0] = frame->width + padding;
  frame->buf[0] = av_buffer_allocz((size_t)frame->linesize[0] * frame->height);
  frame->data[0] = frame->buf[0]->data;
  for (int y = 0; y < frame->height; ++y) {
    require(fread(frame->data[0] + y * frame->linesize[0], frame->width, 1, stdin), "read a row");
  }
  return frame;
}

static void add_stale_vector(AVFrame* frame) {
  const AVMotionVector stale = {.source = -99};
  memcpy(av_frame_new_side_data(frame, AV_FRAME_DATA_MOTION_VECTORS, sizeof stale)->data, &stale,
         sizeof stale);
}

static void print_vectors(int number, const AVFrameSideData* side) {
  const AVMotionVector* vector = (const AVMotionVector*)side->data;
  for (size_t left = side->size / sizeof *vector; left > 0; --left, ++vector) {
    printf("%d,%d,%d,%d,%d,%d,%d,%d,%d,%d,%d,%d\n", number, vector->source, vector->w, vector->h,
           vector->src_x, vector->src_y, vector->dst_x, vector->dst_y, vector->motion_x,
           vector->motion_y, vector->motion_scale, vector->flags != 0);
  }
}

static void drain(AVFilterContext* sink, int* count) {
  AVFrame* frame = av_frame_alloc();
  int status;
  for (; (status = av_buffersink_get_frame(sink, frame)) >= 0; ++*count) {
    for (int i = 0; i < frame->nb_side_data; ++i) print_vectors(*count, frame->side_data[i]);
    av_frame_unref(frame);
  }
  require(status == AVERROR(EAGAIN) || status == AVERROR_EOF, "filter a frame");
  av_frame_free(&frame);
}

int main(int argc, char** argv) {
  const int plain = argc > 1 && strcmp(argv[1], "--plain") == 0;
  argc -= plain, argv += plain;
  require(argc > 2, "find a graph and a size");
  char text[1024];
  snprintf(text, sizeof text,
           "buffer@in=video_size=%s:pix_fmt=gray:time_base=1/25,%s,buffersink@out", argv[2],
           argv[1]);
  av_log_set_level(AV_LOG_ERROR);
  AVFilterGraph* graph = avfilter_graph_alloc();
  AVFilterInOut *inputs = NULL, *outputs = NULL;
  require(avfilter_graph_parse2(graph, text, &inputs, &outputs) >= 0, "parse the graph");
  require(avfilter_graph_config(graph, NULL) >= 0, "configure the graph");
  AVFilterContext* source = avfilter_graph_get_filter(graph, "buffer@in");
  AVFilterContext* sink = avfilter_graph_get_filter(graph, "buffersink@out");

  int count = 0;
  puts("frame,source,w,h,src_x,src_y,dst_x,dst_y,motion_x,motion_y,motion_scale,flags");
  for (int number = 0; number < argc - 2; ++number) {
    AVFrame* frame = read_frame(argv[2 + number], plain ? 0 : number % 3 * 37);
    if (plain) frame->pts = number;
    if (!plain) add_stale_vector(frame);
    require(av_buffersrc_add_frame(source, frame) >= 0, "add a frame");
    av_frame_free(&frame);
    drain(sink, &count);
  }
  require(av_buffersrc_add_frame(source, NULL) >= 0, "end the stream");
  drain(sink, &count);
  fprintf(stderr, "%d frames\n", count);
  avfilter_graph_free(&graph);
}
