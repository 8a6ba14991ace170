//! `vkd3d_shader_scan`, which fills in the structures of its chain.

use std::ffi::{c_char, c_int};

use umbrage::interface::{
    Dimension, Element, RegisterClass, Resource, ResourceFlags, ResourceKind, ShaderFlags, TexelType,
};
use umbrage::{Model, Options, ResourceElement, ResourceUse, Scan};
use umbrage_dxbc::Coded;

use crate::abi::{self, ApiError, ApiRequest, ApiVersion, Chained, CompileInfo, SHAPES, chained, source};
use crate::hlsl::compile_hlsl;
use crate::serve::serve;
use crate::signature::{ApiSignature, vkd3d_shader_free_shader_signature};

chained! {
    2 => DescriptorInfo { descriptors: *mut Descriptor, count: u32 }
    9 => SignatureInfo { signatures: [ApiSignature; 3] }
    11 => CombinedSamplerInfo { pairs: *mut [[u32; 2]; 2], count: u32 }
    13 => TessellationInfo { output_primitive: u32, partitioning: u32 }
    14 => ThreadGroupInfo { size: [u32; 3] }
    16 => DenormalInfo { modes: [u32; 3] }
}

#[repr(C)]
pub(crate) struct Descriptor {
    kind: u32,
    space: u32,
    register: u32,
    shape: u32,
    data_type: u32,
    flags: u32,
    count: u32,
}

fn descriptor(request: ApiRequest<'_>, resource: &Resource, usage: ResourceUse) -> Descriptor {
    let (class, is_typed) =
        (resource.kind.class(), matches!(resource.kind, ResourceKind::Texture | ResourceKind::RwTexture));
    let (dimension, texel) = match class {
        _ if is_typed => (resource.dimension, resource.texel),
        RegisterClass::Sampler => (Dimension::None, TexelType::Uint),
        _ => (Dimension::Buffer, TexelType::Uint),
    };
    let is_uav = class == RegisterClass::UnorderedAccess;
    let flags = [
        usage.counter,
        is_uav && (usage.read || usage.atomics || usage.counter),
        resource.flags.contains(ResourceFlags::COMPARISON),
        usage.atomics,
        matches!(resource.kind, ResourceKind::Raw | ResourceKind::RwRaw),
    ];
    Descriptor {
        kind: class.code(),
        space: resource.space,
        register: resource.register,
        shape: SHAPES.iter().position(|&shape| shape == dimension).unwrap_or(0) as u32,
        data_type: match class {
            RegisterClass::Sampler if request.expects(ApiVersion::SamplersHaveNoDataType) => 0,
            _ => texel.code(),
        },
        flags: flags.into_iter().rev().fold(0, |bits, flag| bits << 1 | u32::from(flag)),
        count: if resource.count == 0 { u32::MAX } else { resource.count },
    }
}

/// A compilation fills in the same structures, if its chain has any.
pub(crate) fn scan_if_asked(request: ApiRequest<'_>) -> Result<(), ApiError> {
    let kinds = [
        DescriptorInfo::KIND,
        SignatureInfo::KIND,
        CombinedSamplerInfo::KIND,
        TessellationInfo::KIND,
        ThreadGroupInfo::KIND,
        DenormalInfo::KIND,
    ];
    if request.link(&kinds).is_some() { scan(request, &mut String::new()) } else { Ok(()) }
}

/// Gives an element of models 1 to 3 the mask and the register that its byte code has.
fn as_declared(element: &mut Element) {
    (element.mask, element.register) = match &*element.semantic {
        "VPOS" => (element.mask, Some(0)),
        "VFACE" => (element.mask, Some(1)),
        _ => (element.used, element.register.or(Some(0))),
    };
}

fn scan(request: ApiRequest<'_>, messages: &mut String) -> Result<(), ApiError> {
    let options = Options { direct3d_9: crate::parameters::source_options(request), ..Options::default() };
    let Scan { mut interface, uses, pairs, has_halves, has_doubles } = match request.source_type {
        source::HLSL => umbrage::scan(&compile_hlsl(request, Options::default(), messages)?, &options),
        source::DXBC_TPF | source::DXBC_DXIL | source::D3D_BYTECODE => {
            umbrage::scan(request.bytes, &Options { ignore_reflection: true, ..options })
        }
        other => return Err(ApiError::argument(format!("source type {other} cannot be scanned"))),
    }?;
    if interface.profile.model < Model::Level9_0 {
        interface.inputs.iter_mut().chain(&mut interface.outputs).for_each(as_declared);
        // In model 3, a point's size must be declared as a whole register.
        let sizes = interface.outputs.iter_mut().filter(|it| &*it.semantic == "PSIZE");
        sizes.filter(|_| interface.profile.model >= Model::V3_0).for_each(|it| it.mask = 0xf);
    }
    let (resources, state) = (&interface.resources, &interface.state);
    // SAFETY: each structure is the caller's, to be filled in, and what it held is not read.
    unsafe {
        if let Some(info) = request.place::<DescriptorInfo>() {
            let order = umbrage::spirv::declaration_order(resources);
            let descriptors =
                order.map(|index| descriptor(request, &resources[index], uses[index])).collect();
            ((*info).count, (*info).descriptors) = (resources.len() as u32, abi::hand_over(descriptors));
        }
        if let Some(info) = request.place::<SignatureInfo>() {
            (*info).signatures = [&interface.inputs, &interface.outputs, &interface.patch_constants]
                .map(|it| ApiSignature::new(it));
        }
        if let Some(info) = request.place::<CombinedSamplerInfo>() {
            let slot = |ResourceElement { resource, element }| {
                [resources[resource].space, resources[resource].register.wrapping_add(element)]
            };
            let slots =
                pairs.iter().map(|&(texture, sampler)| [slot(texture), sampler.map_or([0, u32::MAX], slot)]);
            ((*info).count, (*info).pairs) = (pairs.len() as u32, abi::hand_over(slots.collect()));
        }
        if let Some(info) = request.place::<TessellationInfo>() {
            (*info).output_primitive = state.tessellator_output.map_or(0, Coded::code);
            (*info).partitioning = state.partitioning.map_or(0, Coded::code);
        }
        if let Some(info) = request.place::<ThreadGroupInfo>() {
            (*info).size = state.thread_group;
        }
        if let Some(info) = request.place::<DenormalInfo>() {
            (*info).modes = crate::spirv::denormal_modes(request, [has_halves, true, has_doubles]);
            let declared = [(ShaderFlags::PRESERVE_DENORMALS, 1), (ShaderFlags::FLUSH_DENORMALS, 2)];
            if let Some((_, mode)) = declared.into_iter().find(|row| interface.flags.contains(row.0)) {
                (*info).modes[1] = mode;
            }
        }
    }
    Ok(())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_scan(info: *const CompileInfo, messages: *mut *mut c_char) -> c_int {
    unsafe { serve(info, messages, scan) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_scan_descriptor_info(info: *mut DescriptorInfo) {
    if let Some(info) = unsafe { info.as_mut() } {
        drop(unsafe { abi::take_back(std::mem::take(&mut info.descriptors), info.count as usize) });
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_scan_combined_resource_sampler_info(info: *mut CombinedSamplerInfo) {
    if let Some(info) = unsafe { info.as_mut() } {
        drop(unsafe { abi::take_back(std::mem::take(&mut info.pairs), info.count as usize) });
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn vkd3d_shader_free_scan_signature_info(info: *mut SignatureInfo) {
    for signature in unsafe { info.as_mut() }.into_iter().flat_map(|info| &mut info.signatures) {
        unsafe { vkd3d_shader_free_shader_signature(signature) };
    }
}
