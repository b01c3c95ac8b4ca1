# Turns each file into a C source that defines `const tenon_str tenon_data_<stem>`.
function(tenon_embed out)
  set(sources)
  foreach(file IN LISTS ARGN)
    get_filename_component(stem "${file}" NAME_WE)
    string(MAKE_C_IDENTIFIER "tenon_data_${stem}" symbol)
    file(READ "${file}" hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    set(source "${CMAKE_CURRENT_BINARY_DIR}/embedded/${stem}.c")
    file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT
"#include \"base/str.h\"
static const char bytes[] = \"@escaped@\";
const tenon_str @symbol@ = {bytes, sizeof bytes - 1};
")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    list(APPEND sources "${source}")
  endforeach()
  set(${out} ${sources} PARENT_SCOPE)
endfunction()
