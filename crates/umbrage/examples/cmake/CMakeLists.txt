cmake_minimum_required(VERSION 3.21)
project(shaders NONE)

find_program(UMBRAGE umbrage REQUIRED)

# Compiles SOURCE to OUTPUT in the build folder. Further arguments go to `umbrage compile`.
function(add_shader OUTPUT SOURCE PROFILE)
  cmake_path(ABSOLUTE_PATH SOURCE NORMALIZE)
  add_custom_command(
    OUTPUT "${OUTPUT}"
    COMMAND "${UMBRAGE}" compile "${SOURCE}" -T ${PROFILE} -o "${OUTPUT}" --depfile "${OUTPUT}.d" ${ARGN}
    DEPENDS "${SOURCE}" "${UMBRAGE}"
    DEPFILE "${OUTPUT}.d"
    VERBATIM)
endfunction()

add_shader(tint.dxbc ../build-script/shaders/tint.hlsl ps_5_0)
add_shader(tint.spv ../build-script/shaders/tint.hlsl ps_5_0 --target-env vulkan1.2)
add_custom_target(shaders ALL DEPENDS tint.dxbc tint.spv)
