//! The scripts that `host.c` runs.

use std::collections::HashMap;
use std::ops::Range;

/// What each takes, in order. `id` is the object that it creates, and "data" is the bytes that follow its arguments.
/// A description is the words of Direct3D's structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Command {
    /// `id`, stage; data: code.
    CreateShader,
    /// `id`, the code's size, streams, four strides, then name, index, stream and width of each element; data: code
    /// and names.
    CreateStreamShader,
    /// `id`, the code's size, then name, index, format and offset of each element; data: code and names.
    CreateLayout,
    /// `id`, dimensions (0 for a buffer), description.
    CreateResource,
    /// `id`, kind, resource, description.
    CreateView,
    /// `id`, description.
    CreateSampler,
    /// Resource, subresource, the bytes of a row and of a slice; data.
    Update,
    /// Nothing. It unbinds everything.
    Reset,
    /// Stage, shader.
    SetShader,
    /// Stage, kind of slot, register, object.
    SetSlot,
    /// Register, view, counter.
    SetComputeView,
    /// Depth view, the number of targets, then view and counter of each target and each register after those.
    SetTargets,
    /// Four buffers.
    SetStreams,
    /// Layout, vertex buffer, stride.
    SetInput,
    /// Width, height, sample mask.
    SetViewport,
    /// View, the bits of the depth.
    ClearDepth,
    /// Topology, index buffer, indices, instances.
    Draw,
    /// Nothing. It runs one group.
    Dispatch,
    /// Buffer, view.
    CopyCounter,
    /// Staging resource, resource, the bytes of a row, rows, slices, layers.
    Read,
    /// `id`, stage; data: code.
    CreateShader9,
    /// `id`, type, width, height, depth, levels.
    CreateTexture9,
    /// `id`, side; data.
    CreateTarget9,
    /// Texture, face, level, width, height, depth; data.
    Update9,
    /// Vertex shader, pixel shader.
    SetShaders9,
    /// `id`; data: the elements.
    SetLayout9,
    /// Stage, the number of `c` registers; data: those, then 16 `i` and 16 `b` registers.
    SetConstants9,
    /// Sampler, texture.
    SetTexture9,
    /// Sampler, state, value.
    SetSamplerState9,
    /// Index, target.
    SetTarget9,
    /// Type of primitive, primitives, stride; data: the vertices.
    Draw9,
    /// Target, side.
    Read9,
}

/// The id of no object.
pub(super) const NULL: u32 = 0;

/// Where the words that a command reads back are in the script's reply.
pub(super) type Readback = Range<usize>;

#[derive(Default)]
pub(super) struct Script {
    pub bytes: Vec<u8>,
    /// The words that it reads back.
    pub reply_words: usize,
    commands: Vec<Command>,
    objects: u32,
    shared: HashMap<(Command, Vec<u32>, Vec<u8>), u32>,
}

pub(super) fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

impl Script {
    pub(super) fn send(&mut self, command: Command, arguments: &[u32], data: &[u8]) {
        self.commands.push(command);
        self.bytes.extend(to_bytes(&[command as u32, arguments.len() as u32, data.len() as u32]));
        self.bytes.extend(to_bytes(arguments));
        self.bytes.extend(data);
    }

    /// The command of this script that has an opcode.
    pub(super) fn command(&self, opcode: u32) -> Option<Command> {
        self.commands.iter().copied().find(|&command| command as u32 == opcode)
    }

    pub(super) fn call(&mut self, command: Command, arguments: &[u32]) {
        self.send(command, arguments, &[]);
    }

    /// Gives the new object's id, which `arguments` leaves out.
    pub(super) fn create(&mut self, command: Command, arguments: &[u32], data: &[u8]) -> u32 {
        self.objects += 1;
        self.send(command, &[&[self.objects], arguments].concat(), data);
        self.objects
    }

    /// The same for an object that never changes, so that a driver compiles a shader once for all runs.
    pub(super) fn create_once(&mut self, command: Command, arguments: &[u32], data: &[u8]) -> u32 {
        let key = (command, arguments.to_vec(), data.to_vec());
        let id = self.shared.get(&key).copied().unwrap_or_else(|| self.create(command, arguments, data));
        *self.shared.entry(key).or_insert(id)
    }

    /// Calls a command that reads back this many words.
    pub(super) fn read(&mut self, command: Command, arguments: &[u32], words: usize) -> Readback {
        self.call(command, arguments);
        self.reply_words += words;
        self.reply_words - words..self.reply_words
    }
}
