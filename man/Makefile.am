## Included only if the command is built. The tarball has the pages either way.
dist_man_MANS = man/scalemm.1 man/scalemm-graph.1 man/scalemm-leaks.1 man/scalemm-profile.1 \
	man/scalemm-report.1 man/scalemm-run.1 man/scalemm-stats.1 man/scalemm-store.1
