/* malloc under the modes that mark: `collect`, `audit`, and any with SCALEMM_GRAPH. */
#ifndef GC_MODES_H
#define GC_MODES_H

/* When the heap starts: takes it over if the options ask for that. */
void modes_start(void);

#endif
