# Prints a Y4M clip of a pattern that pans, for machines where no real footage can be had.
# Run it with LC_ALL=C, so that %c gives one byte.
BEGIN {
  width = 352; height = 288; frames = 20
  printf "YUV4MPEG2 W%d H%d F25:1 Ip Cmono\n", width, height
  for (n = 0; n < frames; n++) {
    print "FRAME"
    for (y = 0; y < height; y++) {
      for (x = 0; x < width; x++) {
        u = x + 2.5 * n; v = y - 1.25 * n
        printf "%c", int(128 + 55 * sin(u / 9 + 3 * sin(v / 23)) + 55 * sin(v / 7 + 3 * sin(u / 31)))
      }
    }
  }
}
