# One libFuzzer program per fuzz_NAME.c, at the top of the build folder; `fuzzers` builds them all.
add_custom_target(fuzzers)

function(tenon_add_fuzzer name source parser)
  add_executable(${name} "${source}")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  # libFuzzer has no C header that declares its entry point.
  target_compile_options(${name} PRIVATE -Wno-missing-prototypes)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name} PRIVATE tenon_review tenon_gateway tenon_parser_${parser} tenon)
  add_dependencies(fuzzers ${name})
endfunction()

file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS targets)
  get_filename_component(name "${source}" NAME_WE)
  tenon_add_fuzzer(${name} "${source}" ${product_parser})
endforeach()

# The gateway's other HTTP parser gets a program too, which scripts/fuzz.sh runs beside the first.
list(REMOVE_ITEM http_parsers ${product_parser})
foreach(parser IN LISTS http_parsers)
  tenon_add_fuzzer(fuzz_connection_with_${parser} fuzz_connection.c ${parser})
  add_dependencies(fuzz_connection fuzz_connection_with_${parser})
endforeach()
