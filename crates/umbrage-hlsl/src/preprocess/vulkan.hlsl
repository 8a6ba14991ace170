// The templates that DXC declares for Vulkan. They are read after a source that names one, and checked before it.
// Each name of their own starts with two underscores, so that the source's macros leave it alone.
namespace vk {

template<typename __T, __T __v> struct integral_constant {};
template<typename __T> struct Literal {};

template<uint __opcode, typename __A = void, typename __B = void, typename __C = void, typename __D = void,
    typename __E = void, typename __F = void, typename __G = void, typename __H = void>
struct SpirvOpaqueType { __spirv_value __value; };

template<uint __opcode, uint __size, uint __alignment, typename __A = void, typename __B = void, typename __C = void,
    typename __D = void, typename __E = void, typename __F = void, typename __G = void, typename __H = void>
struct SpirvType { __spirv_value __value; };

// An `OpTypePointer` with a size is an address, which a buffer can hold.
template<uint __alignment, typename __Class, typename __T>
struct SpirvType<32, 8, __alignment, __Class, __T> { uint64_t __address; };

template<typename __T, uint __alignment = 1> struct BufferPointer { uint64_t __address; };

template<typename __U, uint __to = 1, typename __T, uint __from>
BufferPointer<__U, __to> static_pointer_cast(BufferPointer<__T, __from> __pointer) {
    return (BufferPointer<__U, __to>)__pointer.__address;
}

template<typename __U, uint __to = 1, typename __T, uint __from>
BufferPointer<__U, __to> reinterpret_pointer_cast(BufferPointer<__T, __from> __pointer) {
    return (BufferPointer<__U, __to>)__pointer.__address;
}

}
