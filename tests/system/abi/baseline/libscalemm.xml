<abi-corpus version='2.1' architecture='elf-amd-x86_64' soname='libscalemm.so.1'>
  <elf-function-symbols>
    <elf-symbol name='__libc_calloc' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='__libc_free' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='__libc_mallinfo' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='__libc_malloc' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='__libc_mallopt' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='__libc_memalign' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='__libc_pvalloc' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='__libc_realloc' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='__libc_valloc' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='__register_atfork' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='aligned_alloc' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='calloc' type='func-type' binding='global-binding' visibility='default-visibility' alias='__libc_calloc' is-defined='yes'/>
    <elf-symbol name='cfree' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dallocx' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dlmopen' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dlopen' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dlsym' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dlvsym' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='free' type='func-type' binding='global-binding' visibility='default-visibility' alias='cfree,__libc_free' is-defined='yes'/>
    <elf-symbol name='free_aligned_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='free_sized' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='madvise' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='mallctl' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='mallctlbymib' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='mallctlnametomib' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='mallinfo' type='func-type' binding='global-binding' visibility='default-visibility' alias='__libc_mallinfo' is-defined='yes'/>
    <elf-symbol name='mallinfo2' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='malloc' type='func-type' binding='global-binding' visibility='default-visibility' alias='__libc_malloc' is-defined='yes'/>
    <elf-symbol name='malloc_info' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='malloc_stats' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='malloc_stats_print' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='malloc_trim' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='malloc_usable_size' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='mallocx' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='mallopt' type='func-type' binding='global-binding' visibility='default-visibility' alias='__libc_mallopt' is-defined='yes'/>
    <elf-symbol name='memalign' type='func-type' binding='global-binding' visibility='default-visibility' alias='__libc_memalign' is-defined='yes'/>
    <elf-symbol name='mlock' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='mlock2' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='mlockall' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='mmap' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='mmap64' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='mprotect' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='mremap' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='munlockall' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='munmap' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='nallocx' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pkey_mprotect' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='popen' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='posix_memalign' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='prlimit' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='prlimit64' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='pvalloc' type='func-type' binding='global-binding' visibility='default-visibility' alias='__libc_pvalloc' is-defined='yes'/>
    <elf-symbol name='rallocx' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='realloc' type='func-type' binding='global-binding' visibility='default-visibility' alias='__libc_realloc' is-defined='yes'/>
    <elf-symbol name='reallocarray' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='recvmsg' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='sallocx' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='sdallocx' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='setrlimit' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='setrlimit64' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='shmat' type='func-type' binding='weak-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='sigaltstack' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_aligned_alloc' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_calloc' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_free' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_gc_add_roots' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_gc_alloc' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_gc_alloc_leaf' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_gc_collect' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_gc_disable' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_gc_enable' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_gc_exclude_roots' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_gc_graph_measure' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_gc_graph_pause_ns' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_gc_graph_speedup' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_gc_leaks_find' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_gc_remove_roots' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_gc_run_finalizers' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_gc_set_finalizer' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_gc_stats_get' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_gc_weak_get' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_gc_weak_link' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_heap_aligned_alloc' version='SCALEMM_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_heap_calloc' version='SCALEMM_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_heap_check' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_heap_create' version='SCALEMM_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_heap_destroy' version='SCALEMM_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_heap_malloc' version='SCALEMM_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_heap_of' version='SCALEMM_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_heap_realloc' version='SCALEMM_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_heap_reset' version='SCALEMM_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_heap_stats_get' version='SCALEMM_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_heap_visit' version='SCALEMM_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_is_active' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_malloc' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_move' version='SCALEMM_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_owns' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_realloc' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_should_move' version='SCALEMM_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_stats_get' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_trim' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_usable_size' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_version' version='SCALEMM_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='valloc' type='func-type' binding='global-binding' visibility='default-visibility' alias='__libc_valloc' is-defined='yes'/>
    <elf-symbol name='xallocx' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <elf-variable-symbols>
    <elf-symbol name='smm_inline_bins' size='8' version='SCALEMM_0.1' is-default-version='yes' type='tls-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_leak_host' size='8' version='SCALEMM_PRIVATE' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_libgc_host' size='256' version='SCALEMM_PRIVATE' is-default-version='yes' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-variable-symbols>
  <abi-instr address-size='64' path='api.c' language='LANG_C11'>
    <type-decl name='bool' size-in-bits='8' id='c894953d'/>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <class-decl name='smm_stats' size-in-bits='448' is-struct='yes' visibility='default' id='1df433dc'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='live_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='live_blocks' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='resident_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='cached_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='huge_page_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='mapped_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='threads' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <pointer-type-def type-id='1df433dc' size-in-bits='64' id='329a33ba'/>
    <function-decl name='smm_malloc' mangled-name='smm_malloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_malloc@@SCALEMM_0.1'>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='smm_calloc' mangled-name='smm_calloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_calloc@@SCALEMM_0.1'>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='smm_realloc' mangled-name='smm_realloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_realloc@@SCALEMM_0.1'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='smm_aligned_alloc' mangled-name='smm_aligned_alloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_aligned_alloc@@SCALEMM_0.1'>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='smm_free' mangled-name='smm_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_free@@SCALEMM_0.1'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='smm_usable_size' mangled-name='smm_usable_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_usable_size@@SCALEMM_0.1'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='smm_owns' mangled-name='smm_owns' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_owns@@SCALEMM_0.1'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_is_active' mangled-name='smm_is_active' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_is_active@@SCALEMM_0.1'>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_trim' mangled-name='smm_trim' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_trim@@SCALEMM_0.1'>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='smm_stats_get' mangled-name='smm_stats_get' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_stats_get@@SCALEMM_0.1'>
      <parameter type-id='329a33ba'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='smm_heap_check' mangled-name='smm_heap_check' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_heap_check@@SCALEMM_0.1'>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='smm_version' mangled-name='smm_version' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_version@@SCALEMM_0.1'>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='endings.c' language='LANG_C11'>
    <qualified-type-def type-id='eaa32e2f' const='yes' id='83be723c'/>
    <var-decl name='smm_leak_host' type-id='83be723c' mangled-name='smm_leak_host' visibility='default' elf-symbol-id='smm_leak_host@@SCALEMM_PRIVATE'/>
  </abi-instr>
  <abi-instr address-size='64' path='fork_wrappers.c' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='8' id='89feb1ec'>
      <subrange length='1' type-id='f0981eeb' id='52f813b4'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='160' id='664ac0b7'>
      <subrange length='20' type-id='f0981eeb' id='fdca39cf'/>
    </array-type-def>
    <type-decl name='signed char' size-in-bits='8' id='28577a57'/>
    <class-decl name='_IO_FILE' size-in-bits='1728' is-struct='yes' visibility='default' id='ec1ed955'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='_flags' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='_IO_read_ptr' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='_IO_read_end' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='_IO_read_base' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='_IO_write_base' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='_IO_write_ptr' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='_IO_write_end' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='_IO_buf_base' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='_IO_buf_end' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='_IO_save_base' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='_IO_backup_base' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='_IO_save_end' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='_markers' type-id='e4c6fa61' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='_chain' type-id='dca988a5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='_fileno' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='928'>
        <var-decl name='_flags2' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='_old_offset' type-id='79989e9c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='_cur_column' type-id='f0981eec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1040'>
        <var-decl name='_vtable_offset' type-id='28577a57' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1048'>
        <var-decl name='_shortbuf' type-id='89feb1ec' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='_lock' type-id='cecf4ea7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='_offset' type-id='724e4de6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='_codecvt' type-id='570f8c59' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='_wide_data' type-id='c65a1f29' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='_freeres_list' type-id='dca988a5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='_freeres_buf' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='__pad5' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='_mode' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1568'>
        <var-decl name='_unused2' type-id='664ac0b7' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='FILE' type-id='ec1ed955' id='aa12d1ba'/>
    <typedef-decl name='_IO_lock_t' type-id='48b5725f' id='bb4788fa'/>
    <typedef-decl name='__off64_t' type-id='95e97e5f' id='724e4de6'/>
    <typedef-decl name='__off_t' type-id='95e97e5f' id='79989e9c'/>
    <type-decl name='unsigned short int' size-in-bits='16' id='f0981eec'/>
    <pointer-type-def type-id='aa12d1ba' size-in-bits='64' id='822cd80b'/>
    <pointer-type-def type-id='ec1ed955' size-in-bits='64' id='dca988a5'/>
    <pointer-type-def type-id='a4036571' size-in-bits='64' id='570f8c59'/>
    <pointer-type-def type-id='bb4788fa' size-in-bits='64' id='cecf4ea7'/>
    <pointer-type-def type-id='010ae0b9' size-in-bits='64' id='e4c6fa61'/>
    <pointer-type-def type-id='79bd3751' size-in-bits='64' id='c65a1f29'/>
    <pointer-type-def type-id='a84c031d' size-in-bits='64' id='26a90f95'/>
    <pointer-type-def type-id='ee076206' size-in-bits='64' id='953b12f8'/>
    <class-decl name='_IO_codecvt' is-struct='yes' visibility='default' is-declaration-only='yes' id='a4036571'/>
    <class-decl name='_IO_marker' is-struct='yes' visibility='default' is-declaration-only='yes' id='010ae0b9'/>
    <class-decl name='_IO_wide_data' is-struct='yes' visibility='default' is-declaration-only='yes' id='79bd3751'/>
    <function-decl name='popen' mangled-name='popen' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='popen'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <return type-id='822cd80b'/>
    </function-decl>
    <function-decl name='__register_atfork' mangled-name='__register_atfork' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='__register_atfork'>
      <parameter type-id='953b12f8'/>
      <parameter type-id='953b12f8'/>
      <parameter type-id='953b12f8'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-type size-in-bits='64' id='ee076206'>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='gc_api.c' language='LANG_C11'>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <class-decl name='smm_gc_graph' size-in-bits='320' is-struct='yes' visibility='default' id='2b1715f4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='objects' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='depth' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='relative_depth' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='step_ns' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='fixed_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='smm_gc_leaks' size-in-bits='256' is-struct='yes' visibility='default' id='1e8f108c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='blocks' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='direct_blocks' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='direct_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='smm_gc_stats' size-in-bits='1152' is-struct='yes' visibility='default' id='ddd7f083'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='collections' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='skipped' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='stops_by_signal' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='marked_objects' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='steals' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='stalls' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='shortcuts' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='reclaimed_objects' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='reclaimed_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='finalized' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='total_pause_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='max_pause_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='last_pause_ns' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='markers' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='live_objects' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='live_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='root_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='concurrent' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='smm_gc_finalizer' type-id='c039af2e' id='4c2a829d'/>
    <qualified-type-def type-id='2b1715f4' const='yes' id='aaca272d'/>
    <pointer-type-def type-id='aaca272d' size-in-bits='64' id='e33b7005'/>
    <qualified-type-def type-id='8c276328' const='yes' id='ae608f1b'/>
    <pointer-type-def type-id='ae608f1b' size-in-bits='64' id='b3016a23'/>
    <pointer-type-def type-id='4c2a829d' size-in-bits='64' id='745c8a1e'/>
    <pointer-type-def type-id='2b1715f4' size-in-bits='64' id='43c083a2'/>
    <pointer-type-def type-id='1e8f108c' size-in-bits='64' id='7b24c58a'/>
    <pointer-type-def type-id='ddd7f083' size-in-bits='64' id='d7b10d03'/>
    <pointer-type-def type-id='8c276328' size-in-bits='64' id='7b21115e'/>
    <function-decl name='smm_gc_alloc' mangled-name='smm_gc_alloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_gc_alloc@@SCALEMM_0.1'>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='smm_gc_alloc_leaf' mangled-name='smm_gc_alloc_leaf' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_gc_alloc_leaf@@SCALEMM_0.1'>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='smm_gc_collect' mangled-name='smm_gc_collect' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_gc_collect@@SCALEMM_0.1'>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_gc_disable' mangled-name='smm_gc_disable' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_gc_disable@@SCALEMM_0.1'>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='smm_gc_enable' mangled-name='smm_gc_enable' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_gc_enable@@SCALEMM_0.1'>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='smm_gc_add_roots' mangled-name='smm_gc_add_roots' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_gc_add_roots@@SCALEMM_0.1'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_gc_exclude_roots' mangled-name='smm_gc_exclude_roots' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_gc_exclude_roots@@SCALEMM_0.1'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_gc_remove_roots' mangled-name='smm_gc_remove_roots' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_gc_remove_roots@@SCALEMM_0.1'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_gc_set_finalizer' mangled-name='smm_gc_set_finalizer' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_gc_set_finalizer@@SCALEMM_0.1'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='745c8a1e'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_gc_run_finalizers' mangled-name='smm_gc_run_finalizers' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_gc_run_finalizers@@SCALEMM_0.1'>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='smm_gc_weak_link' mangled-name='smm_gc_weak_link' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_gc_weak_link@@SCALEMM_0.1'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='7b21115e'/>
    </function-decl>
    <function-decl name='smm_gc_weak_get' mangled-name='smm_gc_weak_get' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_gc_weak_get@@SCALEMM_0.1'>
      <parameter type-id='b3016a23'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='smm_gc_stats_get' mangled-name='smm_gc_stats_get' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_gc_stats_get@@SCALEMM_0.1'>
      <parameter type-id='d7b10d03'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='smm_gc_leaks_find' mangled-name='smm_gc_leaks_find' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_gc_leaks_find@@SCALEMM_0.1'>
      <parameter type-id='7b24c58a'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_gc_graph_measure' mangled-name='smm_gc_graph_measure' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_gc_graph_measure@@SCALEMM_0.1'>
      <parameter type-id='43c083a2'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_gc_graph_speedup' mangled-name='smm_gc_graph_speedup' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_gc_graph_speedup@@SCALEMM_0.1'>
      <parameter type-id='e33b7005'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='a0eb0f08'/>
    </function-decl>
    <function-decl name='smm_gc_graph_pause_ns' mangled-name='smm_gc_graph_pause_ns' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_gc_graph_pause_ns@@SCALEMM_0.1'>
      <parameter type-id='e33b7005'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='9c313c2d'/>
    </function-decl>
    <class-decl name='smm_gc_weak' is-struct='yes' visibility='default' is-declaration-only='yes' id='8c276328'/>
    <function-type size-in-bits='64' id='c039af2e'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='heap_api.c' language='LANG_C11'>
    <class-decl name='smm_heap_stats' size-in-bits='192' is-struct='yes' visibility='default' id='791b4543'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='live_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='live_blocks' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='resident_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='smm_heap' type-id='5ba0574f' id='1144568e'/>
    <pointer-type-def type-id='5444ef02' size-in-bits='64' id='1d5fd26c'/>
    <pointer-type-def type-id='1144568e' size-in-bits='64' id='9ce5fdb7'/>
    <pointer-type-def type-id='791b4543' size-in-bits='64' id='7ed6cdf3'/>
    <function-decl name='smm_should_move' mangled-name='smm_should_move' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_should_move@@SCALEMM_0.2'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_move' mangled-name='smm_move' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_move@@SCALEMM_0.2'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='smm_heap_create' mangled-name='smm_heap_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_heap_create@@SCALEMM_0.2'>
      <parameter type-id='f0981eed'/>
      <return type-id='9ce5fdb7'/>
    </function-decl>
    <function-decl name='smm_heap_malloc' mangled-name='smm_heap_malloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_heap_malloc@@SCALEMM_0.2'>
      <parameter type-id='9ce5fdb7'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='smm_heap_calloc' mangled-name='smm_heap_calloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_heap_calloc@@SCALEMM_0.2'>
      <parameter type-id='9ce5fdb7'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='smm_heap_aligned_alloc' mangled-name='smm_heap_aligned_alloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_heap_aligned_alloc@@SCALEMM_0.2'>
      <parameter type-id='9ce5fdb7'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='smm_heap_realloc' mangled-name='smm_heap_realloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_heap_realloc@@SCALEMM_0.2'>
      <parameter type-id='9ce5fdb7'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='smm_heap_of' mangled-name='smm_heap_of' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_heap_of@@SCALEMM_0.2'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='9ce5fdb7'/>
    </function-decl>
    <function-decl name='smm_heap_stats_get' mangled-name='smm_heap_stats_get' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_heap_stats_get@@SCALEMM_0.2'>
      <parameter type-id='9ce5fdb7'/>
      <parameter type-id='7ed6cdf3'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='smm_heap_visit' mangled-name='smm_heap_visit' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_heap_visit@@SCALEMM_0.2'>
      <parameter type-id='9ce5fdb7'/>
      <parameter type-id='1d5fd26c'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_heap_reset' mangled-name='smm_heap_reset' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_heap_reset@@SCALEMM_0.2'>
      <parameter type-id='9ce5fdb7'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_heap_destroy' mangled-name='smm_heap_destroy' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_heap_destroy@@SCALEMM_0.2'>
      <parameter type-id='9ce5fdb7'/>
      <return type-id='c894953d'/>
    </function-decl>
    <class-decl name='smm_heap' is-struct='yes' visibility='default' is-declaration-only='yes' id='5ba0574f'/>
    <function-type size-in-bits='64' id='5444ef02'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c894953d'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='jemalloc_allocx.c' language='LANG_C11'>
    <function-decl name='nallocx' mangled-name='nallocx' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='nallocx'>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='mallocx' mangled-name='mallocx' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='mallocx'>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='rallocx' mangled-name='rallocx' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='rallocx'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='xallocx' mangled-name='xallocx' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='xallocx'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='sallocx' mangled-name='sallocx' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='sallocx'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='dallocx' mangled-name='dallocx' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='dallocx'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='sdallocx' mangled-name='sdallocx' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='sdallocx'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='48b5725f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='jemalloc_control.c' language='LANG_C11'>
    <qualified-type-def type-id='b59d7dce' const='yes' id='d0fa5dde'/>
    <pointer-type-def type-id='d0fa5dde' size-in-bits='64' id='ee21e71c'/>
    <pointer-type-def type-id='b59d7dce' size-in-bits='64' id='78c01427'/>
    <function-decl name='mallctlbymib' mangled-name='mallctlbymib' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='mallctlbymib'>
      <parameter type-id='ee21e71c'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='mallctl' mangled-name='mallctl' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='mallctl'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='mallctlnametomib' mangled-name='mallctlnametomib' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='mallctlnametomib'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='78c01427'/>
      <parameter type-id='78c01427'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='jemalloc_stats.c' language='LANG_C11'>
    <pointer-type-def type-id='fda39aa9' size-in-bits='64' id='8102f025'/>
    <function-decl name='malloc_stats_print' mangled-name='malloc_stats_print' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='malloc_stats_print'>
      <parameter type-id='8102f025'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-type size-in-bits='64' id='fda39aa9'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='libgc_host.c' language='LANG_C11'>
    <qualified-type-def type-id='0d633ff7' const='yes' id='e2e8e78e'/>
    <class-decl name='host' is-struct='yes' visibility='default' is-declaration-only='yes' id='0d633ff7'/>
    <var-decl name='smm_libgc_host' type-id='e2e8e78e' mangled-name='smm_libgc_host' visibility='default' elf-symbol-id='smm_libgc_host@@SCALEMM_PRIVATE'/>
  </abi-instr>
  <abi-instr address-size='64' path='limit_wrappers.c' language='LANG_C11'>
    <enum-decl name='__rlimit_resource' id='430dec24'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='RLIMIT_CPU' value='0'/>
      <enumerator name='RLIMIT_FSIZE' value='1'/>
      <enumerator name='RLIMIT_DATA' value='2'/>
      <enumerator name='RLIMIT_STACK' value='3'/>
      <enumerator name='RLIMIT_CORE' value='4'/>
      <enumerator name='__RLIMIT_RSS' value='5'/>
      <enumerator name='RLIMIT_NOFILE' value='7'/>
      <enumerator name='__RLIMIT_OFILE' value='7'/>
      <enumerator name='RLIMIT_AS' value='9'/>
      <enumerator name='__RLIMIT_NPROC' value='6'/>
      <enumerator name='__RLIMIT_MEMLOCK' value='8'/>
      <enumerator name='__RLIMIT_LOCKS' value='10'/>
      <enumerator name='__RLIMIT_SIGPENDING' value='11'/>
      <enumerator name='__RLIMIT_MSGQUEUE' value='12'/>
      <enumerator name='__RLIMIT_NICE' value='13'/>
      <enumerator name='__RLIMIT_RTPRIO' value='14'/>
      <enumerator name='__RLIMIT_RTTIME' value='15'/>
      <enumerator name='__RLIMIT_NLIMITS' value='16'/>
      <enumerator name='__RLIM_NLIMITS' value='16'/>
    </enum-decl>
    <class-decl name='rlimit' size-in-bits='128' is-struct='yes' visibility='default' id='60dcbf6c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='rlim_cur' type-id='04dc9e3f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='rlim_max' type-id='04dc9e3f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='rlimit64' size-in-bits='128' is-struct='yes' visibility='default' id='b46f406e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='rlim_cur' type-id='9bfde36d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='rlim_max' type-id='9bfde36d' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__pid_t' type-id='95e97e5e' id='3629bad8'/>
    <typedef-decl name='__rlim64_t' type-id='f0981eeb' id='8d03956f'/>
    <typedef-decl name='__rlim_t' type-id='f0981eeb' id='4eb8ed85'/>
    <typedef-decl name='__rlimit_resource_t' type-id='430dec24' id='a39bb663'/>
    <typedef-decl name='pid_t' type-id='3629bad8' id='587f89d2'/>
    <typedef-decl name='rlim64_t' type-id='8d03956f' id='9bfde36d'/>
    <typedef-decl name='rlim_t' type-id='4eb8ed85' id='04dc9e3f'/>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <qualified-type-def type-id='60dcbf6c' const='yes' id='e37fe499'/>
    <pointer-type-def type-id='e37fe499' size-in-bits='64' id='d55505c9'/>
    <qualified-type-def type-id='b46f406e' const='yes' id='d1cddfeb'/>
    <pointer-type-def type-id='d1cddfeb' size-in-bits='64' id='08173cd3'/>
    <pointer-type-def type-id='60dcbf6c' size-in-bits='64' id='5069456a'/>
    <pointer-type-def type-id='b46f406e' size-in-bits='64' id='962fc364'/>
    <function-decl name='prlimit' mangled-name='prlimit' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='prlimit'>
      <parameter type-id='587f89d2'/>
      <parameter type-id='a39bb663'/>
      <parameter type-id='d55505c9'/>
      <parameter type-id='5069456a'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='prlimit64' mangled-name='prlimit64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='prlimit64'>
      <parameter type-id='587f89d2'/>
      <parameter type-id='a39bb663'/>
      <parameter type-id='08173cd3'/>
      <parameter type-id='962fc364'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='setrlimit' mangled-name='setrlimit' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='setrlimit'>
      <parameter type-id='a39bb663'/>
      <parameter type-id='d55505c9'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='setrlimit64' mangled-name='setrlimit64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='setrlimit64'>
      <parameter type-id='a39bb663'/>
      <parameter type-id='08173cd3'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='malloc_extras.c' language='LANG_C11'>
    <class-decl name='mallinfo' size-in-bits='320' is-struct='yes' visibility='default' id='2acba5a7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='arena' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='ordblks' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='smblks' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='hblks' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='hblkhd' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='usmblks' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='fsmblks' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='uordblks' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='fordblks' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='keepcost' type-id='95e97e5e' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='mallinfo2' size-in-bits='640' is-struct='yes' visibility='default' id='f395a98f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='arena' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='ordblks' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='smblks' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='hblks' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='hblkhd' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='usmblks' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='fsmblks' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='uordblks' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='fordblks' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='keepcost' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <function-decl name='mallinfo' mangled-name='mallinfo' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='mallinfo'>
      <return type-id='2acba5a7'/>
    </function-decl>
    <function-decl name='mallinfo2' mangled-name='mallinfo2' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='mallinfo2'>
      <return type-id='f395a98f'/>
    </function-decl>
    <function-decl name='mallopt' mangled-name='mallopt' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='mallopt'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='malloc_trim' mangled-name='malloc_trim' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='malloc_trim'>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='malloc_stats' mangled-name='malloc_stats' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='malloc_stats'>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='malloc_info' mangled-name='malloc_info' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='malloc_info'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='822cd80b'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='malloc_family.c' language='LANG_C11'>
    <function-decl name='memalign' mangled-name='memalign' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='memalign'>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='pvalloc' mangled-name='pvalloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pvalloc'>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='malloc_usable_size' mangled-name='malloc_usable_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='malloc_usable_size'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='malloc' mangled-name='malloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='malloc'>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='calloc' mangled-name='calloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='calloc'>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='realloc' mangled-name='realloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='realloc'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='free' mangled-name='free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='free'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='reallocarray' mangled-name='reallocarray' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='reallocarray'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='valloc' mangled-name='valloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='valloc'>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='posix_memalign' mangled-name='posix_memalign' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='posix_memalign'>
      <parameter type-id='63e171df'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='aligned_alloc' mangled-name='aligned_alloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='aligned_alloc'>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='free_sized' mangled-name='free_sized' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='free_sized'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='free_aligned_sized' mangled-name='free_aligned_sized' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='free_aligned_sized'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='memory_wrappers.c' language='LANG_C11'>
    <typedef-decl name='off64_t' type-id='724e4de6' id='05d4c620'/>
    <typedef-decl name='off_t' type-id='79989e9c' id='ad707ada'/>
    <type-decl name='variadic parameter type' id='2c1145c5'/>
    <function-decl name='mlock2' mangled-name='mlock2' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='mlock2'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='f0981eed'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='pkey_mprotect' mangled-name='pkey_mprotect' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='pkey_mprotect'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='mmap' mangled-name='mmap' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='mmap'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='ad707ada'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='mmap64' mangled-name='mmap64' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='mmap64'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='05d4c620'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='munmap' mangled-name='munmap' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='munmap'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='mprotect' mangled-name='mprotect' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='mprotect'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='madvise' mangled-name='madvise' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='madvise'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='mlock' mangled-name='mlock' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='mlock'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='mlockall' mangled-name='mlockall' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='mlockall'>
      <parameter type-id='95e97e5e'/>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='munlockall' mangled-name='munlockall' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='munlockall'>
      <return type-id='95e97e5e'/>
    </function-decl>
    <function-decl name='mremap' mangled-name='mremap' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='mremap'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='95e97e5e'/>
      <parameter is-variadic='yes'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='shmat' mangled-name='shmat' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='shmat'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='receipt_wrapper.c' language='LANG_C11'>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <class-decl name='iovec' size-in-bits='128' is-struct='yes' visibility='default' id='0f042891'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='iov_base' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='iov_len' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='msghdr' size-in-bits='448' is-struct='yes' visibility='default' id='ab94745c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='msg_name' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='msg_namelen' type-id='6b2697b0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='msg_iov' type-id='cc4b1be9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='msg_iovlen' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='msg_control' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='msg_controllen' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='msg_flags' type-id='95e97e5e' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__socklen_t' type-id='f0981eed' id='83f97a0a'/>
    <typedef-decl name='__ssize_t' type-id='95e97e5f' id='41060289'/>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
    <typedef-decl name='socklen_t' type-id='83f97a0a' id='6b2697b0'/>
    <typedef-decl name='ssize_t' type-id='41060289' id='79a0948f'/>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eed'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <pointer-type-def type-id='0f042891' size-in-bits='64' id='cc4b1be9'/>
    <pointer-type-def type-id='ab94745c' size-in-bits='64' id='6b9b777a'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <type-decl name='void' id='48b5725f'/>
    <function-decl name='recvmsg' mangled-name='recvmsg' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='recvmsg'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='6b9b777a'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='79a0948f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='signal_stack.c' language='LANG_C11'>
    <class-decl name='stack_t' size-in-bits='192' is-struct='yes' naming-typedef-id='ac5e685f' visibility='default' id='380f9954'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='ss_sp' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='ss_flags' type-id='95e97e5e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='ss_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='stack_t' type-id='380f9954' id='ac5e685f'/>
    <qualified-type-def type-id='ac5e685f' const='yes' id='fdee058f'/>
    <pointer-type-def type-id='fdee058f' size-in-bits='64' id='62b2e2bf'/>
    <pointer-type-def type-id='ac5e685f' size-in-bits='64' id='89847ce2'/>
    <function-decl name='sigaltstack' mangled-name='sigaltstack' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='sigaltstack'>
      <parameter type-id='62b2e2bf'/>
      <parameter type-id='89847ce2'/>
      <return type-id='95e97e5e'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='bin.c' language='LANG_C11'>
    <class-decl name='smm_inline_bin' size-in-bits='256' is-struct='yes' visibility='default' id='1d523f9a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='top' type-id='63e171df' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='bottom' type-id='63e171df' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='limit' type-id='63e171df' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='reserved' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <pointer-type-def type-id='1d523f9a' size-in-bits='64' id='25084598'/>
    <pointer-type-def type-id='eaa32e2f' size-in-bits='64' id='63e171df'/>
    <var-decl name='smm_inline_bins' type-id='25084598' mangled-name='smm_inline_bins' visibility='default' elf-symbol-id='smm_inline_bins@@SCALEMM_0.1'/>
  </abi-instr>
</abi-corpus>
