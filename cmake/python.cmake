# The Python package loads the shared library from its own folder, under one name on every system.
if(SKBUILD)
  install(FILES $<TARGET_FILE:tenon_shared> DESTINATION tenon RENAME libtenon.so COMPONENT python)
  # A program in bin/ could not find the libraries that auditwheel bundles, so a launcher goes there.
  install(TARGETS tenon_cli DESTINATION tenon COMPONENT python)
  install(PROGRAMS python/launcher.py DESTINATION "${SKBUILD_SCRIPTS_DIR}" RENAME tenon
          COMPONENT python)
  return()
endif()

# Links make the build tree a package too, for PYTHONPATH=build/python.
set(package "${PROJECT_BINARY_DIR}/python/tenon")
file(GLOB modules CONFIGURE_DEPENDS python/tenon/*.py python/tenon/py.typed)
file(MAKE_DIRECTORY "${package}")
foreach(module IN LISTS modules)
  get_filename_component(name "${module}" NAME)
  file(CREATE_LINK "${module}" "${package}/${name}" SYMBOLIC)
endforeach()
file(CREATE_LINK "../../libtenon${CMAKE_SHARED_LIBRARY_SUFFIX}" "${package}/libtenon.so" SYMBOLIC)
