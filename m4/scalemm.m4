# SMM_ADD_FLAGS(VARIABLE, FLAGS)
# Appends to the output variable each flag that the C compiler takes without complaint.
AC_DEFUN([SMM_ADD_FLAGS], [
smm_saved_cflags=$CFLAGS
for smm_flag in m4_normalize([$2]); do
    AC_MSG_CHECKING([whether $CC takes $smm_flag])
    dnl clang only warns about a flag that it does not know; gcc warns about a link-time one.
    CFLAGS="$smm_saved_cflags -Werror=unknown-warning-option -Werror=unused-command-line-argument"
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[extern int probe;]])], [], [CFLAGS=$smm_saved_cflags])
    CFLAGS="$CFLAGS $$1 $smm_flag"
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[extern int probe;]])],
        [AC_MSG_RESULT([yes]); $1="${$1:+$$1 }$smm_flag"], [AC_MSG_RESULT([no])])
done
CFLAGS=$smm_saved_cflags
AC_SUBST([$1])
])

# SMM_CHECK_SANITIZER(VARIABLE, FLAGS)
# Sets the output variable to FLAGS if a program built with them runs. Linking is not enough:
# a runtime may refuse the kernel's address layout.
AC_DEFUN([SMM_CHECK_SANITIZER], [
AC_CACHE_CHECK([whether programs built with $2 run], [smm_cv_$1], [
smm_saved_cflags=$CFLAGS
CFLAGS="$CFLAGS $2"
AC_RUN_IFELSE([AC_LANG_SOURCE([[int main(int argc, char **argv) { return !argv[argc - 1]; }]])],
    [smm_cv_$1=yes], [smm_cv_$1=no], [smm_cv_$1="no (cross build)"])
CFLAGS=$smm_saved_cflags])
AS_IF([test "$smm_cv_$1" = yes], [$1="$2"])
AC_SUBST([$1])
])

# SMM_OPTIONAL_PART(CONDITIONAL, TEST, PART, PACKAGE)
# Defines the automake conditional. If TEST fails, the summary names the part and its package.
AC_DEFUN([SMM_OPTIONAL_PART], [
AM_CONDITIONAL([$1], [$2])
AM_COND_IF([$1], [], [smm_left_out="$smm_left_out
    $3 (install $4)"])
])
