# text.cpp must come first in its unity file, as it sets how fmt's header is read.
mvfield_sources(control text.cpp plan/builder.cpp plan/methods.cpp plan/plan.cpp plan/presets.cpp
  plan/rules.cpp plan/settings.cpp)
