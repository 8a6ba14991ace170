cmake_minimum_required(VERSION 3.21)
project(shaders NONE)

find_package(Umbrage REQUIRED)

umbrage_add_shader(tint.dxbc ../build-script/shaders/tint.hlsl ps_5_0)
umbrage_add_shader(tint.spv ../build-script/shaders/tint.hlsl ps_5_0 --target-env vulkan1.2)
add_custom_target(shaders ALL DEPENDS tint.dxbc tint.spv)
