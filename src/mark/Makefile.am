core_sources += src/mark/graph.c src/mark/graph.h $(marker_sources)
marker_sources = \
	src/mark/chain.c src/mark/chain.h \
	src/mark/map.c src/mark/map.h \
	src/mark/marker.c src/mark/marker.h \
	src/mark/marking.c src/mark/marking.h \
	src/mark/reader.c src/mark/reader.h \
	src/mark/rounds.c src/mark/rounds.h \
	src/mark/shortcuts.c src/mark/shortcuts.h \
	src/mark/sieve.c src/mark/sieve.h \
	src/mark/work_list.c src/mark/work_list.h \
	src/mark/workers.c src/mark/workers.h
