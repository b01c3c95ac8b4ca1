# The gateway, and the library that parses its HTTP: llhttp where the system has it as a library,
# else http-parser. Only parser.c differs between the two, so a test build makes both.
file(GLOB_RECURSE gateway_sources CONFIGURE_DEPENDS apps/gateway/*.c)
list(FILTER gateway_sources EXCLUDE REGEX "/apps/gateway/parser\\.c$")
file(GLOB console_files CONFIGURE_DEPENDS data/*.css apps/gateway/console/*.html
     apps/gateway/console/*.css apps/gateway/console/*.js apps/gateway/console/*.svg)
set(console_source ${CMAKE_CURRENT_BINARY_DIR}/embedded/console_files.c)
tenon_embed_table(${console_source} [[#include "gateway/console_files.h"
const gw_console_file gw_console_files[] = {@rows@{0}};
]] ${console_files})
add_library(tenon_gateway STATIC ${gateway_sources} ${console_source})
target_include_directories(tenon_gateway PUBLIC apps)
target_link_libraries(tenon_gateway PUBLIC tenon)

pkg_check_modules(LLHTTP QUIET IMPORTED_TARGET libllhttp>=8.1)
find_library(HTTP_PARSER_LIBRARY http_parser)
find_path(HTTP_PARSER_INCLUDE_DIR http_parser.h)
# Debian 12 has llhttp only as sources, which scripts/llhttp_sources.py unpacks for the tests.
find_path(LLHTTP_SHARE llhttp/llhttp.c NO_DEFAULT_PATH PATH_SUFFIXES llhttp/usr/share
          PATHS ENV TENON_LOCAL ${PROJECT_SOURCE_DIR}/.local)

# Each parser NAME is a library tenon_parser_NAME. The first in this list is the product's.
set(http_parsers "")
macro(tenon_add_parser name)
  add_library(tenon_parser_${name} STATIC apps/gateway/parser.c)
  target_include_directories(tenon_parser_${name} PRIVATE apps)
  target_link_libraries(tenon_parser_${name} PUBLIC tenon ${ARGN})
  list(APPEND http_parsers ${name})
endmacro()

if(LLHTTP_FOUND)
  tenon_add_parser(llhttp PkgConfig::LLHTTP)
endif()
if(HTTP_PARSER_LIBRARY AND HTTP_PARSER_INCLUDE_DIR AND (TENON_TESTS OR NOT LLHTTP_FOUND))
  tenon_add_parser(http_parser ${HTTP_PARSER_LIBRARY})
  target_include_directories(tenon_parser_http_parser SYSTEM PRIVATE ${HTTP_PARSER_INCLUDE_DIR})
endif()
if(NOT http_parsers)
  message(FATAL_ERROR "The gateway needs llhttp or http-parser: run scripts/packages.sh build")
endif()
if(TENON_TESTS AND LLHTTP_SHARE AND NOT LLHTTP_FOUND)
  add_library(llhttp STATIC ${LLHTTP_SHARE}/llhttp/api.c ${LLHTTP_SHARE}/llhttp/http.c
                            ${LLHTTP_SHARE}/llhttp/llhttp.c)
  target_include_directories(llhttp SYSTEM PUBLIC ${LLHTTP_SHARE}/include/llhttp)
  # Its generated code calls through a pointer of another type, which clang's UBSan would report.
  target_compile_options(llhttp PRIVATE -w $<$<C_COMPILER_ID:Clang>:-fno-sanitize=function>)
  tenon_add_parser(llhttp llhttp)
endif()
if(TARGET tenon_parser_llhttp)
  target_compile_definitions(tenon_parser_llhttp PRIVATE GW_LLHTTP)
endif()
list(GET http_parsers 0 product_parser)
