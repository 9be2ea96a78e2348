core_sources += \
	src/check/damage.c src/check/damage.h \
	src/check/errors.c src/check/errors.h \
	src/check/fault_handler.c src/check/fault_handler.h \
	src/check/filling.h \
	src/check/guarded.c src/check/guarded.h \
	src/check/kept_pointers.c src/check/kept_pointers.h \
	src/check/records.c src/check/records.h \
	src/check/red_zones.c src/check/red_zones.h \
	src/check/suspect.c src/check/suspect.h \
	src/check/zone_layout.h
