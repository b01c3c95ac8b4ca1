cmake_minimum_required(VERSION 3.20)
project(tenon VERSION 0.1.0 LANGUAGES C DESCRIPTION "Portable structured output for LLMs")

option(TENON_POSTGRES "Support postgresql:// stores, if libpq is found" ON)
option(TENON_WERROR "Treat warnings as errors" OFF)
option(TENON_SANITIZE "Build with ASan and UBSan" OFF)
option(TENON_TESTS "Build the unit tests" OFF)
option(TENON_FUZZ "Build the libFuzzer targets, with sanitizers (needs clang)" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

add_compile_definitions(_DEFAULT_SOURCE _DARWIN_C_SOURCE _POSIX_C_SOURCE=200809L)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wformat=2 -Wvla -Wstrict-prototypes
                    -Wmissing-prototypes -Wno-overlength-strings)
if(TENON_WERROR)
  add_compile_options(-Werror)
endif()
if(TENON_SANITIZE OR TENON_FUZZ)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
if(TENON_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -O1)
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(DEPS REQUIRED IMPORTED_TARGET libcurl>=7.80 libevent_core libpcre2-8 yaml-0.1
                  liburiparser libcrypto libutf8proc sqlite3)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)

include(cmake/embed.cmake)
file(GLOB data_files CONFIGURE_DEPENDS data/*.yaml data/*.css)
tenon_embed(data_sources [[#include "base/str.h"
static const char bytes[] = @bytes@;
const tenon_str tenon_data_@stem@ = {bytes, sizeof bytes - 1};
]] ${data_files})

file(GLOB library_sources CONFIGURE_DEPENDS src/*/*.c)
if(TENON_POSTGRES)
  pkg_check_modules(LIBPQ IMPORTED_TARGET libpq)
endif()
if(TENON_POSTGRES AND LIBPQ_FOUND)
  set_source_files_properties(src/store/store.c PROPERTIES COMPILE_DEFINITIONS TENON_HAS_POSTGRES)
  set(optional_libraries PkgConfig::LIBPQ)
else()
  list(FILTER library_sources EXCLUDE REGEX "/src/store/postgres[a-z_]*\\.c$")
endif()
add_library(tenon STATIC ${library_sources} ${data_sources})
target_include_directories(tenon PUBLIC include src)
target_compile_definitions(tenon PUBLIC PCRE2_CODE_UNIT_WIDTH=8 TENON_VERSION="${PROJECT_VERSION}")
target_include_directories(tenon SYSTEM PRIVATE ${CSV_INCLUDE_DIR})
target_link_libraries(tenon PUBLIC PkgConfig::DEPS ${CSV_LIBRARY} ${optional_libraries}
                      Threads::Threads m)

add_library(tenon_shared SHARED $<TARGET_OBJECTS:tenon>)
target_link_libraries(tenon_shared PRIVATE $<TARGET_PROPERTY:tenon,INTERFACE_LINK_LIBRARIES>)
# The soname changes only when a program that was built against it would break.
set_target_properties(tenon_shared PROPERTIES OUTPUT_NAME tenon EXPORT_NAME tenon
                      VERSION ${PROJECT_VERSION} SOVERSION 0
                      EXCLUDE_FROM_ALL $<OR:$<BOOL:${TENON_SANITIZE}>,$<BOOL:${TENON_FUZZ}>>)

# The reviewer is a library so that the fuzz targets can link it.
file(GLOB review_files CONFIGURE_DEPENDS apps/review/defaults/*)
tenon_embed(review_defaults "const char review_default_@stem@[] = @bytes@;\n" ${review_files})
file(GLOB review_sources CONFIGURE_DEPENDS apps/review/*.c)
add_library(tenon_review STATIC ${review_sources} ${review_defaults})
target_include_directories(tenon_review PUBLIC apps)
target_link_libraries(tenon_review PUBLIC tenon)

include(cmake/gateway.cmake)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS apps/cli/*.c)
add_library(tenon_commands OBJECT ${cli_sources})
target_link_libraries(tenon_commands PUBLIC tenon_review tenon_gateway)
# The command is `tenon`. A test build also has it with the other parser, as `tenon_with_NAME`.
foreach(parser IN LISTS http_parsers)
  set(program tenon_with_${parser})
  if(parser STREQUAL product_parser)
    set(program tenon_cli)
  endif()
  add_executable(${program})
  target_link_libraries(${program} PRIVATE tenon_commands tenon_gateway tenon_parser_${parser})
endforeach()
set_target_properties(tenon_cli PROPERTIES OUTPUT_NAME tenon)

add_executable(bench_validate EXCLUDE_FROM_ALL bench/validation/timer.c)
target_link_libraries(bench_validate PRIVATE tenon)
add_executable(bench_provider EXCLUDE_FROM_ALL bench/provider.c)
pkg_check_modules(EVENT REQUIRED IMPORTED_TARGET libevent_core)
target_link_libraries(bench_provider PRIVATE PkgConfig::EVENT)
add_executable(bench_load EXCLUDE_FROM_ALL bench/load.c)
pkg_check_modules(EVHTTP REQUIRED IMPORTED_TARGET libevent_extra)
target_link_libraries(bench_load PRIVATE PkgConfig::EVHTTP PkgConfig::EVENT)

add_executable(example_triage examples/triage.c)
set_target_properties(example_triage PROPERTIES OUTPUT_NAME triage RUNTIME_OUTPUT_DIRECTORY examples)
target_link_libraries(example_triage PRIVATE tenon)

include(cmake/python.cmake)
if(NOT (SKBUILD OR TENON_SANITIZE OR TENON_FUZZ))
  include(cmake/install.cmake)
endif()

if(TENON_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
if(TENON_FUZZ)
  add_subdirectory(fuzz)
endif()
