# find_package(Umbrage) gives umbrage_add_shader, the command as Umbrage::umbrage, and the three libraries.

cmake_path(SET _umbrage_prefix NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../..")

if(NOT TARGET Umbrage::umbrage)
  find_program(UMBRAGE_COMMAND umbrage PATHS "${_umbrage_prefix}/bin" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  add_executable(Umbrage::umbrage IMPORTED)
  set_target_properties(Umbrage::umbrage PROPERTIES IMPORTED_LOCATION "${UMBRAGE_COMMAND}")

  set(_umbrage_libraries vkd3d-shader d3dcompiler_47 dxcompiler)
  set(_umbrage_folders vkd3d d3dcompiler dxcompiler)
  foreach(_umbrage IN ZIP_LISTS _umbrage_libraries _umbrage_folders)
    add_library(Umbrage::${_umbrage_0} INTERFACE IMPORTED)
    target_include_directories(Umbrage::${_umbrage_0} INTERFACE "${_umbrage_prefix}/include/${_umbrage_1}")
    target_link_directories(Umbrage::${_umbrage_0} INTERFACE "${_umbrage_prefix}/lib")
    target_link_libraries(Umbrage::${_umbrage_0} INTERFACE ${_umbrage_0})
  endforeach()
endif()

# Compiles SOURCE to OUTPUT in the build folder, and again when it or an include changes. The extension of OUTPUT chooses
# the target. Further arguments go to `umbrage compile`.
function(umbrage_add_shader OUTPUT SOURCE PROFILE)
  cmake_path(ABSOLUTE_PATH SOURCE NORMALIZE)
  cmake_path(ABSOLUTE_PATH OUTPUT BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
  cmake_path(GET OUTPUT PARENT_PATH folder)
  file(MAKE_DIRECTORY "${folder}")
  add_custom_command(
    OUTPUT "${OUTPUT}"
    COMMAND Umbrage::umbrage compile "${SOURCE}" -T ${PROFILE} -o "${OUTPUT}" --depfile "${OUTPUT}.d" ${ARGN}
    DEPENDS "${SOURCE}" "${UMBRAGE_COMMAND}"
    DEPFILE "${OUTPUT}.d"
    VERBATIM)
endfunction()
