/* Valid as C99 and as C++. Prints the version if its own and libc's blocks are scalemm's. */
#include <scalemm.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    void *block = malloc(100);
    FILE *file = fopen("/dev/null", "r");
    bool served = smm_is_active() && smm_owns(block) && smm_owns(file);
    free(block);
    if (file)
        fclose(file);
#ifdef __cplusplus
    int *number = new int(0);
    served = served && smm_owns(number);
    delete number;
#endif
    puts(served ? smm_version() : "another malloc is in charge");
    return !served;
}
