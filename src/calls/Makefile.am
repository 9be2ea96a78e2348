core_sources += \
	src/calls/ancillary.c src/calls/ancillary.h \
	src/calls/attempts.c src/calls/attempts.h \
	src/calls/batches.c src/calls/batches.h \
	src/calls/call_snapshot.c src/calls/call_snapshot.h \
	src/calls/closings.c src/calls/closings.h \
	src/calls/descriptor_waits.c src/calls/descriptor_waits.h \
	src/calls/descriptors.h \
	src/calls/devices.h \
	src/calls/exec_wrappers.c src/calls/exec_wrappers.h \
	src/calls/first_thread.c src/calls/first_thread.h \
	src/calls/notes.c src/calls/notes.h \
	src/calls/receipts.c src/calls/receipts.h \
	src/calls/resumption.c src/calls/resumption.h \
	src/calls/rings.c src/calls/rings.h \
	src/calls/timeouts.c src/calls/timeouts.h \
	src/calls/transfer_plan.c src/calls/transfer_plan.h \
	src/calls/transfers.c src/calls/transfers.h \
	src/calls/waits.c src/calls/waits.h \
	src/calls/wrappers.c src/calls/wrappers.h
