<abi-corpus version='2.1' architecture='elf-amd-x86_64' soname='libscalemm-store.so.1'>
  <elf-function-symbols>
    <elf-symbol name='smm_code_address' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_begin' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_close' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_counter_count' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_counters' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_data' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_depend_on' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_discard' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_find' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_import' version='SCALEMM_STORE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_inspect' version='SCALEMM_STORE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_name' version='SCALEMM_STORE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_open' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_publish' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_publish_in_place' version='SCALEMM_STORE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_remove' version='SCALEMM_STORE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_require' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_save' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_stats_get' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_stub' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_symbol' version='SCALEMM_STORE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_code_unwind' version='SCALEMM_STORE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_abort' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_alloc' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_alloc_leaf' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_check' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_close' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_collect' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_commit' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_compact' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_error' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_free' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_info_get' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_message' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_open' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_realloc' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_refresh' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_root' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_root_name' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_salvage' version='SCALEMM_STORE_0.2' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_set_root' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_snapshot' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='smm_store_usable_size' version='SCALEMM_STORE_0.1' is-default-version='yes' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <abi-instr address-size='64' path='blocks.c' language='LANG_C11'>
    <type-decl name='bool' size-in-bits='8' id='c894953d'/>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <class-decl name='smm_store' size-in-bits='36352' is-struct='yes' visibility='default' id='5baaa0be'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='heap' type-id='514ce617' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='31232'>
        <var-decl name='mapping' type-id='8a1f088d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32448'>
        <var-decl name='journal' type-id='5ba10710' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='34688'>
        <var-decl name='rewrite' type-id='db808a27' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='35328'>
        <var-decl name='roots_lock' type-id='da3713da' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='35456'>
        <var-decl name='deriving_lock' type-id='da3713da' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='35584'>
        <var-decl name='is_in_disorder' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='35592'>
        <var-decl name='is_damaged' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='35600'>
        <var-decl name='is_salvaged' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='35616'>
        <var-decl name='flags' type-id='f0981eeb' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='35648'>
        <var-decl name='process' type-id='587f89d2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='35712'>
        <var-decl name='path' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='35776'>
        <var-decl name='real_path' type-id='26a90f95' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='35840'>
        <var-decl name='idle_comparisons' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='35904'>
        <var-decl name='last_changes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='35968'>
        <var-decl name='setbacks' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__pid_t' type-id='95e97e5e' id='3629bad8'/>
    <typedef-decl name='pid_t' type-id='3629bad8' id='587f89d2'/>
    <typedef-decl name='size_t' type-id='f0981eec' id='b59d7dce'/>
    <typedef-decl name='smm_store' type-id='5baaa0be' id='af145b99'/>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eeb'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eec'/>
    <pointer-type-def type-id='a84c031d' size-in-bits='64' id='26a90f95'/>
    <qualified-type-def type-id='af145b99' const='yes' id='7878c429'/>
    <pointer-type-def type-id='7878c429' size-in-bits='64' id='a91c90b9'/>
    <pointer-type-def type-id='af145b99' size-in-bits='64' id='a75d49a4'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <type-decl name='void' id='48b5725f'/>
    <class-decl name='lock' is-struct='yes' visibility='default' is-declaration-only='yes' id='da3713da'/>
    <function-decl name='smm_store_alloc' mangled-name='smm_store_alloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_alloc@@SCALEMM_STORE_0.1'>
      <parameter type-id='a75d49a4'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='smm_store_alloc_leaf' mangled-name='smm_store_alloc_leaf' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_alloc_leaf@@SCALEMM_STORE_0.1'>
      <parameter type-id='a75d49a4'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='smm_store_realloc' mangled-name='smm_store_realloc' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_realloc@@SCALEMM_STORE_0.1'>
      <parameter type-id='a75d49a4'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='smm_store_free' mangled-name='smm_store_free' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_free@@SCALEMM_STORE_0.1'>
      <parameter type-id='a75d49a4'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_store_usable_size' mangled-name='smm_store_usable_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_usable_size@@SCALEMM_STORE_0.1'>
      <parameter type-id='a91c90b9'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <class-decl name='heap' is-struct='yes' visibility='default' is-declaration-only='yes' id='514ce617'/>
    <class-decl name='journal' is-struct='yes' visibility='default' is-declaration-only='yes' id='5ba10710'/>
    <class-decl name='mapping' is-struct='yes' visibility='default' is-declaration-only='yes' id='8a1f088d'/>
    <class-decl name='rewrite' is-struct='yes' visibility='default' is-declaration-only='yes' id='db808a27'/>
  </abi-instr>
  <abi-instr address-size='64' path='cache.c' language='LANG_C11'>
    <class-decl name='smm_code_options' size-in-bits='320' is-struct='yes' visibility='default' id='b337f299'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='limit' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='resolve' type-id='dedd3eb7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='base' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='smm_code_stats' size-in-bits='640' is-struct='yes' visibility='default' id='be90d070'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='hits' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='misses' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='stale' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='published' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='duplicates' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='entries' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='evictions' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='file_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='limit' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='saved_hits' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__uint64_t' type-id='f0981eec' id='8910171f'/>
    <typedef-decl name='smm_code_cache' type-id='d6ca38d1' id='fceb4fe4'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <qualified-type-def type-id='b337f299' const='yes' id='95b83e58'/>
    <pointer-type-def type-id='95b83e58' size-in-bits='64' id='230a4d76'/>
    <pointer-type-def type-id='fceb4fe4' size-in-bits='64' id='b64b8819'/>
    <pointer-type-def type-id='be90d070' size-in-bits='64' id='cdc4c1d6'/>
    <pointer-type-def type-id='cce306bb' size-in-bits='64' id='dedd3eb7'/>
    <function-decl name='smm_code_open' mangled-name='smm_code_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_open@@SCALEMM_STORE_0.1'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='230a4d76'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='b64b8819'/>
    </function-decl>
    <function-decl name='smm_code_close' mangled-name='smm_code_close' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_close@@SCALEMM_STORE_0.1'>
      <parameter type-id='b64b8819'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_code_stats_get' mangled-name='smm_code_stats_get' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_stats_get@@SCALEMM_STORE_0.1'>
      <parameter type-id='b64b8819'/>
      <parameter type-id='cdc4c1d6'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='smm_code_inspect' mangled-name='smm_code_inspect' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_inspect@@SCALEMM_STORE_0.2'>
      <parameter type-id='a75d49a4'/>
      <parameter type-id='cdc4c1d6'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='c894953d'/>
    </function-decl>
    <class-decl name='smm_code_cache' is-struct='yes' visibility='default' is-declaration-only='yes' id='d6ca38d1'/>
    <function-type size-in-bits='64' id='cce306bb'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='eaa32e2f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='drafts.c' language='LANG_C11'>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <class-decl name='smm_code_key' size-in-bits='320' is-struct='yes' visibility='default' id='159a49c8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='generator' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='version' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='options' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='input' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='input_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='smm_code_plan' size-in-bits='384' is-struct='yes' visibility='default' id='08901eae'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='code_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='data_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='counter_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='imports' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='import_count' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='ptrdiff_t' type-id='95e97e5f' id='fc84bffe'/>
    <typedef-decl name='smm_code' type-id='0c8bc0c4' id='a7b7381d'/>
    <qualified-type-def type-id='80f4b756' const='yes' id='b99c00c9'/>
    <pointer-type-def type-id='b99c00c9' size-in-bits='64' id='13956559'/>
    <qualified-type-def type-id='159a49c8' const='yes' id='159ee84d'/>
    <pointer-type-def type-id='159ee84d' size-in-bits='64' id='7027da25'/>
    <qualified-type-def type-id='08901eae' const='yes' id='3b27e77d'/>
    <pointer-type-def type-id='3b27e77d' size-in-bits='64' id='76d12df5'/>
    <pointer-type-def type-id='a7b7381d' size-in-bits='64' id='d915f4a2'/>
    <class-decl name='smm_code' is-struct='yes' visibility='default' is-declaration-only='yes' id='0c8bc0c4'/>
    <function-decl name='smm_code_begin' mangled-name='smm_code_begin' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_begin@@SCALEMM_STORE_0.1'>
      <parameter type-id='b64b8819'/>
      <parameter type-id='7027da25'/>
      <parameter type-id='76d12df5'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='d915f4a2'/>
    </function-decl>
    <function-decl name='smm_code_depend_on' mangled-name='smm_code_depend_on' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_depend_on@@SCALEMM_STORE_0.1'>
      <parameter type-id='d915f4a2'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_code_require' mangled-name='smm_code_require' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_require@@SCALEMM_STORE_0.1'>
      <parameter type-id='d915f4a2'/>
      <parameter type-id='80f4b756'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_code_import' mangled-name='smm_code_import' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_import@@SCALEMM_STORE_0.2'>
      <parameter type-id='d915f4a2'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='fc84bffe'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_code_unwind' mangled-name='smm_code_unwind' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_unwind@@SCALEMM_STORE_0.2'>
      <parameter type-id='d915f4a2'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_code_name' mangled-name='smm_code_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_name@@SCALEMM_STORE_0.2'>
      <parameter type-id='d915f4a2'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='80f4b756'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_code_discard' mangled-name='smm_code_discard' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_discard@@SCALEMM_STORE_0.1'>
      <parameter type-id='d915f4a2'/>
      <return type-id='48b5725f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='lookup.c' language='LANG_C11'>
    <qualified-type-def type-id='a7b7381d' const='yes' id='2296c6ad'/>
    <pointer-type-def type-id='2296c6ad' size-in-bits='64' id='fa5a8685'/>
    <pointer-type-def type-id='9c313c2d' size-in-bits='64' id='5d6479ae'/>
    <function-decl name='smm_code_find' mangled-name='smm_code_find' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_find@@SCALEMM_STORE_0.1'>
      <parameter type-id='b64b8819'/>
      <parameter type-id='7027da25'/>
      <return type-id='d915f4a2'/>
    </function-decl>
    <function-decl name='smm_code_address' mangled-name='smm_code_address' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_address@@SCALEMM_STORE_0.1'>
      <parameter type-id='fa5a8685'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='smm_code_symbol' mangled-name='smm_code_symbol' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_symbol@@SCALEMM_STORE_0.2'>
      <parameter type-id='fa5a8685'/>
      <parameter type-id='80f4b756'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='smm_code_data' mangled-name='smm_code_data' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_data@@SCALEMM_STORE_0.1'>
      <parameter type-id='fa5a8685'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='smm_code_counters' mangled-name='smm_code_counters' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_counters@@SCALEMM_STORE_0.1'>
      <parameter type-id='fa5a8685'/>
      <return type-id='5d6479ae'/>
    </function-decl>
    <function-decl name='smm_code_counter_count' mangled-name='smm_code_counter_count' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_counter_count@@SCALEMM_STORE_0.1'>
      <parameter type-id='fa5a8685'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='smm_code_stub' mangled-name='smm_code_stub' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_stub@@SCALEMM_STORE_0.1'>
      <parameter type-id='fa5a8685'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='publish.c' language='LANG_C11'>
    <function-decl name='smm_code_publish' mangled-name='smm_code_publish' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_publish@@SCALEMM_STORE_0.1'>
      <parameter type-id='d915f4a2'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='d915f4a2'/>
    </function-decl>
    <function-decl name='smm_code_publish_in_place' mangled-name='smm_code_publish_in_place' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_publish_in_place@@SCALEMM_STORE_0.2'>
      <parameter type-id='d915f4a2'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='d915f4a2'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='saving.c' language='LANG_C11'>
    <function-decl name='smm_code_save' mangled-name='smm_code_save' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_save@@SCALEMM_STORE_0.1'>
      <parameter type-id='b64b8819'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_code_remove' mangled-name='smm_code_remove' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_code_remove@@SCALEMM_STORE_0.2'>
      <parameter type-id='b64b8819'/>
      <parameter type-id='7027da25'/>
      <return type-id='c894953d'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='collect.c' language='LANG_C11'>
    <class-decl name='smm_store_findings' size-in-bits='384' is-struct='yes' visibility='default' id='75ddabb1'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='unreachable_blocks' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='unreachable_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='outside_pointers' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='dangling_pointers' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='first_outside' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='first_dangling' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <pointer-type-def type-id='75ddabb1' size-in-bits='64' id='e4b99d29'/>
    <function-decl name='smm_store_collect' mangled-name='smm_store_collect' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_collect@@SCALEMM_STORE_0.1'>
      <parameter type-id='a75d49a4'/>
      <parameter type-id='e4b99d29'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_store_check' mangled-name='smm_store_check' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_check@@SCALEMM_STORE_0.1'>
      <parameter type-id='a75d49a4'/>
      <parameter type-id='e4b99d29'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='c894953d'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='commits.c' language='LANG_C11'>
    <function-decl name='smm_store_commit' mangled-name='smm_store_commit' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_commit@@SCALEMM_STORE_0.1'>
      <parameter type-id='a75d49a4'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_store_abort' mangled-name='smm_store_abort' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_abort@@SCALEMM_STORE_0.1'>
      <parameter type-id='a75d49a4'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_store_compact' mangled-name='smm_store_compact' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_compact@@SCALEMM_STORE_0.1'>
      <parameter type-id='a75d49a4'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_store_snapshot' mangled-name='smm_store_snapshot' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_snapshot@@SCALEMM_STORE_0.1'>
      <parameter type-id='a75d49a4'/>
      <parameter type-id='80f4b756'/>
      <return type-id='c894953d'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='errors.c' language='LANG_C11'>
    <enum-decl name='smm_store_failure' id='55d352d4'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='SMM_STORE_OK' value='0'/>
      <enumerator name='SMM_STORE_SYSTEM' value='1'/>
      <enumerator name='SMM_STORE_INVALID' value='2'/>
      <enumerator name='SMM_STORE_NOT_FOUND' value='3'/>
      <enumerator name='SMM_STORE_DISK_FULL' value='4'/>
      <enumerator name='SMM_STORE_FULL' value='5'/>
      <enumerator name='SMM_STORE_ADDRESS_TAKEN' value='6'/>
      <enumerator name='SMM_STORE_BUSY' value='7'/>
      <enumerator name='SMM_STORE_FOREIGN' value='8'/>
      <enumerator name='SMM_STORE_NEWER' value='9'/>
      <enumerator name='SMM_STORE_TRUNCATED' value='10'/>
      <enumerator name='SMM_STORE_DAMAGED' value='11'/>
      <enumerator name='SMM_STORE_WRONG_SCHEMA' value='12'/>
      <enumerator name='SMM_STORE_UNTRUSTED' value='13'/>
      <enumerator name='SMM_STORE_READ_ONLY' value='14'/>
      <enumerator name='SMM_STORE_ENDED' value='15'/>
    </enum-decl>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <function-decl name='smm_store_error' mangled-name='smm_store_error' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_error@@SCALEMM_STORE_0.1'>
      <return type-id='55d352d4'/>
    </function-decl>
    <function-decl name='smm_store_message' mangled-name='smm_store_message' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_message@@SCALEMM_STORE_0.1'>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='opening.c' language='LANG_C11'>
    <class-decl name='smm_store_options' size-in-bits='192' is-struct='yes' visibility='default' id='10551187'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='schema' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='base' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='reserve' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <qualified-type-def type-id='10551187' const='yes' id='35d0964c'/>
    <pointer-type-def type-id='35d0964c' size-in-bits='64' id='1d5cc292'/>
    <function-decl name='smm_store_open' mangled-name='smm_store_open' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_open@@SCALEMM_STORE_0.1'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='f0981eeb'/>
      <parameter type-id='1d5cc292'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='a75d49a4'/>
    </function-decl>
    <function-decl name='smm_store_close' mangled-name='smm_store_close' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_close@@SCALEMM_STORE_0.1'>
      <parameter type-id='a75d49a4'/>
      <return type-id='48b5725f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='refresh.c' language='LANG_C11'>
    <function-decl name='smm_store_refresh' mangled-name='smm_store_refresh' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_refresh@@SCALEMM_STORE_0.1'>
      <parameter type-id='a75d49a4'/>
      <return type-id='c894953d'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='roots.c' language='LANG_C11'>
    <function-decl name='smm_store_set_root' mangled-name='smm_store_set_root' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_set_root@@SCALEMM_STORE_0.1'>
      <parameter type-id='a75d49a4'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-decl name='smm_store_root' mangled-name='smm_store_root' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_root@@SCALEMM_STORE_0.1'>
      <parameter type-id='a75d49a4'/>
      <parameter type-id='80f4b756'/>
      <return type-id='eaa32e2f'/>
    </function-decl>
    <function-decl name='smm_store_root_name' mangled-name='smm_store_root_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_root_name@@SCALEMM_STORE_0.1'>
      <parameter type-id='a75d49a4'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='80f4b756'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='salvage.c' language='LANG_C11'>
    <pointer-type-def type-id='b3738d83' size-in-bits='64' id='f30b7aa7'/>
    <function-decl name='smm_store_salvage' mangled-name='smm_store_salvage' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_salvage@@SCALEMM_STORE_0.2'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='f30b7aa7'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c894953d'/>
    </function-decl>
    <function-type size-in-bits='64' id='b3738d83'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
  </abi-instr>
  <abi-instr address-size='64' path='store.c' language='LANG_C11'>
    <class-decl name='smm_store_info' size-in-bits='704' is-struct='yes' visibility='default' id='50139987'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='format' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='schema' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='commits' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='base' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='reserve' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='heap_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='file_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='log_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='live_blocks' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='live_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='roots' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <pointer-type-def type-id='50139987' size-in-bits='64' id='c8d3fc4f'/>
    <function-decl name='smm_store_info_get' mangled-name='smm_store_info_get' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='smm_store_info_get@@SCALEMM_STORE_0.1'>
      <parameter type-id='a75d49a4'/>
      <parameter type-id='c8d3fc4f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='c894953d'/>
    </function-decl>
  </abi-instr>
</abi-corpus>
