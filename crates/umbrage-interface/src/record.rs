//! Structs that shaders hand to each other in memory: payloads, attributes and their kin.

use std::sync::Arc;

use crate::BlockStruct;

umbrage_base::named_enum! {
    /// Who gives a [`Record`] to whom.
    pub enum RecordKind {
        /// What the shader passes to `TraceRay`.
        Payload = "payload",
        /// What a hit or miss shader is given, and gives back.
        IncomingPayload = "incoming_payload",
        /// What the shader passes to `CallShader`.
        CallableData = "callable_data",
        /// What a callable shader is given, and gives back.
        IncomingCallableData = "incoming_callable_data",
        /// What an intersection shader passes to `ReportHit`.
        Attributes = "attributes",
        /// What a hit shader is told of the hit.
        IncomingAttributes = "incoming_attributes",
        /// What an amplification shader's group shares and passes to `DispatchMesh`, and what a mesh shader reads.
        MeshPayload = "mesh_payload",
/// What a node of a work graph is given.
NodeInput = "node_input",
/// What it sends to another.
NodeOutput = "node_output",
        /// An `in` parameter of an exported function. This kind and the next three wrap their type in a struct of one member.
        InParameter = "in",
        OutParameter = "out",
        InOutParameter = "inout",
        /// What an exported function returns.
        Result = "result",
    }
}

impl RecordKind {
    /// Whether it has a value when the shader starts. A mesh payload has one only in a mesh shader.
    pub fn is_given(self) -> bool {
        use RecordKind::*;
        matches!(
            self,
            IncomingPayload
                | IncomingCallableData
                | IncomingAttributes
                | NodeInput
                | InParameter
                | InOutParameter
        )
    }

    /// Whether the caller reads it when the shader ends.
    pub fn is_given_back(self) -> bool {
        use RecordKind::*;
        matches!(self, IncomingPayload | IncomingCallableData | OutParameter | InOutParameter | Result)
    }
}

/// A struct that one shader hands to another. It is laid out as an element of a structured buffer is in Direct3D.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// Who gives it to whom.
    pub kind: RecordKind,
    /// Of the parameter or the variable, if it has one.
    pub name: String,
    /// In bytes, with the padding at its end.
    pub size: u32,
    /// Its type. The name is the source's, with its namespaces, and a bool stays one, of 32 bits.
    pub block: Arc<BlockStruct>,
    /// For each member of a payload with qualifiers, the stages that may read it and write it.
    pub access: Vec<PayloadAccess>,
}

impl Record {
    /// A record with no members.
    pub fn new(name: impl Into<String>, kind: RecordKind) -> Self {
        let block = Arc::new(BlockStruct { name: String::new(), members: Vec::new() });
        Self { kind, name: name.into(), size: 0, block, access: Vec::new() }
    }
}

bitflags::bitflags! {
    /// What `: read(...) : write(...)` says of a member of a payload. The bits are DXIL's.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct PayloadAccess: u16 {
        /// `read(caller)`.
        const READ_CALLER = 1;
        /// `write(caller)`.
        const WRITE_CALLER = 1 << 1;
        /// `read(closesthit)`.
        const READ_CLOSESTHIT = 1 << 4;
        /// `write(closesthit)`.
        const WRITE_CLOSESTHIT = 1 << 5;
        /// `read(miss)`.
        const READ_MISS = 1 << 8;
        /// `write(miss)`.
        const WRITE_MISS = 1 << 9;
        /// `read(anyhit)`.
        const READ_ANYHIT = 1 << 12;
        /// `write(anyhit)`.
        const WRITE_ANYHIT = 1 << 13;
    }
}
