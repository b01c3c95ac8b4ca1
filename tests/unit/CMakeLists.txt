pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC tenon PkgConfig::CMOCKA)
target_compile_definitions(test_support PUBLIC TENON_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# One program per test_*.c. The *_nomem ones replace malloc, which needs GNU ld's --wrap.
file(GLOB tests CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS tests)
  get_filename_component(name "${source}" NAME_WE)
  if(name MATCHES "_nomem$" AND APPLE)
    continue()
  endif()
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE test_support)
  if(name MATCHES "_nomem$")
    target_link_options(${name} PRIVATE "LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc")
  endif()
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# From an archive the linker takes the first of two functions with one name, and says nothing. This
# program links every object, so that such a clash fails the build.
target_sources(test_base PRIVATE $<TARGET_OBJECTS:tenon>)

# Not tests, but programs that end-to-end tests drive.
foreach(name lowerer next_release)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE tenon)
endforeach()

# End-to-end tests build these themselves. The targets give clang-tidy their compile commands.
foreach(name shifted_clock slow_lookup)
  add_library(${name} MODULE EXCLUDE_FROM_ALL ../e2e/support/${name}.c)
  target_link_libraries(${name} PRIVATE tenon)
endforeach()
