# A file's content as a C string literal.
function(tenon_read_literal out file)
  file(READ "${file}" hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  set(${out} "\"${escaped}\"" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
endfunction()

# Turns each file into a C source. `definition` is that source, in which @stem@ stands for the file's
# name without its extension, and @bytes@ for its content as a string literal.
function(tenon_embed out definition)
  set(sources)
  foreach(file IN LISTS ARGN)
    get_filename_component(stem "${file}" NAME_WE)
    string(MAKE_C_IDENTIFIER "${stem}" stem)
    tenon_read_literal(bytes "${file}")
    set(source "${CMAKE_CURRENT_BINARY_DIR}/embedded/${stem}.c")
    file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT "${definition}")
    list(APPEND sources "${source}")
  endforeach()
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

# Writes the one C source `definition`, in which @rows@ stands for `{"NAME", {BYTES, SIZE}},` of
# each file.
function(tenon_embed_table source definition)
  set(rows "")
  foreach(file IN LISTS ARGN)
    get_filename_component(name "${file}" NAME)
    file(SIZE "${file}" size)
    tenon_read_literal(bytes "${file}")
    string(APPEND rows "{\"${name}\", {${bytes}, ${size}}},\n")
  endforeach()
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT "${definition}")
endfunction()
