//! A node of a work graph: how it is started, what it is given, and where it sends records.

use crate::BaseType;

umbrage_base::named_enum! {
    /// What the records that come to a node start.
    pub enum NodeLaunch {
        /// Each starts a grid of groups.
        Broadcasting = "broadcasting",
        /// Several start one group.
        Coalescing = "coalescing",
        /// Each starts one thread.
        Thread = "thread",
    }
}

/// The name by which a graph knows a node.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeId {
    /// Shared by an array of nodes.
    pub name: String,
    /// In that array.
    pub index: u32,
}

/// What a node's attributes and parameters say.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    /// Its `NodeID`, or else its function's name.
    pub id: NodeId,
    /// Its `NodeLaunch`.
    pub launch: NodeLaunch,
    /// Whether it has `NodeIsProgramEntry`.
    pub is_program_entry: bool,
    /// Its `NodeShareInputOf`.
    pub shares_input_of: Option<NodeId>,
    /// Its `NodeLocalRootArgumentsTableIndex`.
    pub local_root_arguments: Option<u32>,
    /// Its `NodeDispatchGrid`.
    pub dispatch_grid: Option<[u32; 3]>,
    /// Its `NodeMaxDispatchGrid`.
    pub max_dispatch_grid: Option<[u32; 3]>,
    /// Its `NodeMaxRecursionDepth`, or 0.
    pub max_recursion_depth: u32,
    /// The parameter that takes its records, if it has one.
    pub input: Option<NodePort>,
    /// In the order of its parameters.
    pub outputs: Vec<NodePort>,
}

bitflags::bitflags! {
    /// The type of a node's input, output or records, in DXIL's bits.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct NodeFlags: u32 {
        /// It comes to the node.
        const INPUT = 1;
        /// It leaves the node.
        const OUTPUT = 1 << 1;
        /// The node may write its records.
        const READ_WRITE = 1 << 2;
        /// Its records have no contents.
        const EMPTY = 1 << 3;
        /// It goes to an array of nodes.
        const ARRAY = 1 << 4;
        /// Each thread has its own records. With the next, a whole grid shares them.
        const THREAD = 1 << 5;
        /// A group shares its records.
        const GROUP = 1 << 6;
        /// Its record's type has `NodeTrackRWInputSharing`.
        const TRACKS_SHARING = 1 << 8;
        /// It is `globallycoherent`.
        const GLOBALLY_COHERENT = 1 << 9;
    }
}

impl NodeFlags {
    /// Each type of HLSL, and its flags.
    pub const TYPES: [(&str, Self); 13] = {
        const fn all(flags: &[NodeFlags]) -> NodeFlags {
            if let [first, rest @ ..] = flags { first.union(all(rest)) } else { NodeFlags::empty() }
        }
        use NodeFlags as F;
        [
            ("DispatchNodeInputRecord", all(&[F::INPUT, F::THREAD, F::GROUP])),
            ("RWDispatchNodeInputRecord", all(&[F::INPUT, F::THREAD, F::GROUP, F::READ_WRITE])),
            ("GroupNodeInputRecords", all(&[F::INPUT, F::GROUP])),
            ("RWGroupNodeInputRecords", all(&[F::INPUT, F::GROUP, F::READ_WRITE])),
            ("ThreadNodeInputRecord", all(&[F::INPUT, F::THREAD])),
            ("RWThreadNodeInputRecord", all(&[F::INPUT, F::THREAD, F::READ_WRITE])),
            ("EmptyNodeInput", all(&[F::INPUT, F::EMPTY])),
            ("NodeOutput", all(&[F::OUTPUT, F::READ_WRITE])),
            ("NodeOutputArray", all(&[F::OUTPUT, F::READ_WRITE, F::ARRAY])),
            ("EmptyNodeOutput", all(&[F::OUTPUT, F::EMPTY])),
            ("EmptyNodeOutputArray", all(&[F::OUTPUT, F::EMPTY, F::ARRAY])),
            ("GroupNodeOutputRecords", all(&[F::OUTPUT, F::READ_WRITE, F::GROUP])),
            ("ThreadNodeOutputRecords", all(&[F::OUTPUT, F::READ_WRITE, F::THREAD])),
        ]
    };

    /// Whether it holds records that code can reach, as an output itself does not.
    pub fn has_records(self) -> bool {
        self.intersects(Self::THREAD | Self::GROUP)
    }
}

/// The member of a record that is its `SV_DispatchGrid`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DispatchGridField {
    /// In bytes.
    pub offset: u32,
    /// `Uint` or `Uint16`.
    pub scalar: BaseType,
    /// From 1 to 3.
    pub lanes: u32,
}

/// The input or an output of a node.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodePort {
    /// Its type.
    pub flags: NodeFlags,
    /// The bytes of a record, with the padding at its end, or 0.
    pub record_size: u32,
    /// In bytes, or 0.
    pub record_alignment: u32,
    /// Where its records say how many groups to start.
    pub dispatch_grid: Option<DispatchGridField>,
    /// Its `MaxRecords`, or 0.
    pub max_records: u32,
    /// An output's `NodeID`, or else its parameter's name.
    pub target: NodeId,
    /// The index of the output that its `MaxRecordsSharedWith` names.
    pub shares_max_with: Option<u32>,
    /// Its `NodeArraySize`, or 0. An unbounded array has `u32::MAX`.
    pub array_size: u32,
    /// Whether it has `AllowSparseNodes`.
    pub allows_sparse_nodes: bool,
}
