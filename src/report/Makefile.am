core_sources += \
	src/report/destination.c src/report/destination.h \
	src/report/gc_sections.c src/report/gc_sections.h \
	src/report/heap_section.c src/report/heap_section.h \
	src/report/report.c src/report/report.h \
	src/report/requests.h \
	src/report/stats_table.c src/report/stats_table.h
