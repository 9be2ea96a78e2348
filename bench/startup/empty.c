/* A library that does nothing: preloading it costs what preloading any library must. */
extern const char startup_empty_library;
const char startup_empty_library = 0;
