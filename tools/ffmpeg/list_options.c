// Prints the library's option tables as the list that vf_mvfield.c includes, so that the filter has
// every option, in FFmpeg's spelling, without a copy of its own.
#include <stdio.h>
#include <string.h>

#include "mvfield/draw.h"

typedef mvfield_status (*Table)(size_t index, const mvfield_option_info** info);

static void print_replacing(const char* text, char old, char replacement) {
  for (; *text != '\0'; ++text) putchar(*text == old ? replacement : *text);
}

static void print_table(const char* macro, Table table) {
  const mvfield_option_info* info = NULL;
  for (size_t index = 0; table(index, &info) == MVFIELD_OK && info != NULL; ++index) {
    if (strcmp(info->name, "threads") == 0) continue;  // Every filter has one already.
    printf("%s(", macro);
    print_replacing(info->name, '-', '_');
    printf(", \"%s\", \"%s (", info->name, info->help);
    print_replacing(info->values, ':', '|');
    printf("; default: %s)\")\n", info->fallback);
  }
}

int main(void) {
  print_table("STYLE_OPTION", mvfield_style_option_at);
  print_table("SEARCH_OPTION", mvfield_option_at);
  return fflush(stdout) != 0;
}
