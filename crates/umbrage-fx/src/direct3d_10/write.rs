//! Writes `fx_4_0`, `fx_4_1` and `fx_5_0`.

use rustc_hash::FxHashMap;

use super::*;
use crate::binary::BoundedBytes;
use crate::types::ElementContents;
use crate::{Assignment, Buffer, Effect, Index, Parameter, Reference, Section, Shader, Type, Value};

pub(crate) fn write(effect: &Effect) -> Option<Vec<u8>> {
    let mut writer = Fx4Writer {
        effect,
        heap: BoundedBytes::default(),
        records: BoundedBytes::default(),
        strings: FxHashMap::default(),
        types: FxHashMap::default(),
        code: vec![0; effect.shaders.len()],
        inline_shaders: 0,
    };
    writer.heap.words(&[0]);
    let of_class = |class| effect.parameters.iter().filter(move |it| it.ty.class == class);
    let mut members = vec![Vec::new(); effect.buffers.len()];
    effect
        .parameters
        .iter()
        .for_each(|it| it.place.into_iter().for_each(|place| members[place.buffer].push(it)));
    let mut header = vec![TAGS.iter().find(|tag| tag.0 == effect.profile)?.1];
    for is_shared in [false, true] {
        let buffers = effect.buffers.iter().zip(&members).filter(|it| it.0.is_shared == is_shared);
        let objects = of_class(Class::Object).filter(|it| it.is_shared == is_shared);
        let counts =
            [buffers.clone().count(), buffers.clone().map(|it| it.1.len()).sum(), objects.clone().count()];
        header.extend(counts.map(|count| count as u32));
        buffers.for_each(|(buffer, members)| writer.buffer(buffer, members));
        objects.for_each(|object| writer.object(object));
    }
    of_class(Class::InterfacePointer).for_each(|interface| writer.interface(interface));
    for group in &effect.groups {
        if effect.profile == Profile::V5_0 {
            writer.section(group);
        }
        for technique in &group.parts {
            writer.section(technique);
            for pass in &technique.parts {
                writer.section(pass);
                writer.states(&pass.parts);
            }
        }
    }
    header.extend([effect.techniques().count() as u32, writer.heap.position()]);
    count_objects(effect, writer.inline_shaders, &mut header);

    let mut out = BoundedBytes::default();
    out.words(&header);
    out.append(&writer.heap);
    out.append(&writer.records);
    let bytes = out.finish()?;
    Some(match effect.profile {
        Profile::V5_0 => bytes,
        _ => Container { chunks: vec![(*CHUNK, bytes[..].into())] }.to_bytes(),
    })
}

/// The rest of the header, from which the runtime sizes its tables.
fn count_objects(effect: &Effect, inline_shaders: u32, header: &mut Vec<u32>) {
    let elements = |wanted: &dyn Fn(&Type) -> bool| -> u32 {
        effect.parameters.iter().filter(|it| !it.is_shared && wanted(&it.ty)).map(|it| it.ty.count()).sum()
    };
    let of = |base: Base| elements(&|ty| ty.base == base);
    let is_view = |ty: &Type| {
        ty.base >= Base::RwTexture1D && ![Base::ByteAddressBuffer, Base::StructuredBuffer].contains(&ty.base)
    };
    let [targets, depths, views] =
        [of(Base::RenderTargetView), of(Base::DepthStencilView), elements(&is_view)];
    let resources = elements(&|ty| ty.class == Class::Object && ty.base.holds() == ElementContents::Nothing);
    header.extend([of(Base::String), resources - targets - depths - views]);
    header.extend([Base::DepthStencilState, Base::BlendState, Base::RasterizerState].map(of));
    header.extend([elements(&|ty| ty.base.is_sampler()), targets, depths]);
    header.extend([
        elements(&|ty| ty.base.holds() == ElementContents::Shader) + inline_shaders,
        inline_shaders,
    ]);
    if effect.profile == Profile::V5_0 {
        let is_interface = |ty: &Type| ty.class == Class::InterfacePointer;
        let interfaces = effect.parameters.iter().filter(|it| is_interface(&it.ty)).count();
        header.extend([effect.groups.len() as u32, views, interfaces as u32]);
        header.extend([elements(&is_interface), elements(&Type::has_interfaces)]);
    }
}

impl ShaderRecord {
    fn of(shader: &Shader) -> Self {
        match shader.stream_output.len() {
            0 if shader.bindings.is_empty() => Self::Code,
            1 if shader.bindings.is_empty() => Self::WithStream,
            _ => Self::Full,
        }
    }
}

struct Fx4Writer<'e> {
    effect: &'e Effect<'e>,
    heap: BoundedBytes,
    records: BoundedBytes,
    strings: FxHashMap<&'e str, u32>,
    types: FxHashMap<(&'e Type, ShaderRecord), u32>,
    /// Where each shader is, once it is written.
    code: Vec<u32>,
    inline_shaders: u32,
}

impl<'e> Fx4Writer<'e> {
    fn string(&mut self, text: &'e str) -> u32 {
        *self.strings.entry(text).or_insert_with(|| {
            let at = self.heap.bytes(text.as_bytes());
            self.heap.bytes(&[0; 4][text.len() % 4..]);
            at
        })
    }

    fn optional(&mut self, text: &'e Option<String>) -> u32 {
        text.as_ref().map_or(0, |text| self.string(text))
    }

    fn ty(&mut self, ty: &'e Type, record: ShaderRecord) -> u32 {
        if let Some(&at) = self.types.get(&(ty, record)) {
            return at;
        }
        let (code, mut packed) = (ty.base.code(self.effect.profile).unwrap_or(0), 4 * ty.numbers());
        let (kind, rest) = match ty.class {
            Class::Object => {
                let variant = VARIANTS.iter().find(|it| (it.0, it.1) == (ty.base, record));
                (kind::OBJECT, vec![variant.map_or(code, |it| it.2)])
            }
            Class::InterfacePointer => {
                packed = ty.size;
                (kind::INTERFACE, Vec::new())
            }
            Class::Struct | Class::Class => (kind::STRUCT, self.members(ty)),
            class => {
                let shape =
                    SHAPES.iter().position(|&it| it == class).map_or(3 | COLUMN_MAJOR, |at| at as u32 + 1);
                (kind::NUMERIC, vec![shape | code << 3 | ty.rows << 8 | ty.columns << 11])
            }
        };
        let name = self.string(&ty.name);
        let at = self.heap.words(&[name, kind, ty.elements, ty.size, ty.stride, packed]);
        self.heap.words(&rest);
        self.types.insert((ty, record), at);
        at
    }

    fn members(&mut self, ty: &'e Type) -> Vec<u32> {
        let mut words = vec![ty.members.len() as u32];
        for member in &ty.members {
            let (name, semantic) = (self.string(&member.name), self.optional(&member.semantic));
            words.extend([name, semantic, member.offset, self.ty(&member.ty, ShaderRecord::Code)]);
        }
        if self.effect.profile == Profile::V5_0 {
            words.extend([
                ty.parent.as_ref().map_or(0, |it| self.ty(it, ShaderRecord::Code)),
                ty.interfaces.len() as u32,
            ]);
            words.extend(ty.interfaces.iter().map(|it| self.ty(it, ShaderRecord::Code)));
        }
        words
    }

    fn name_and_type(&mut self, parameter: &'e Parameter, record: ShaderRecord) {
        let words = [self.string(&parameter.name), self.ty(&parameter.ty, record)];
        self.records.words(&words);
    }

    fn default(&mut self, parameter: &Parameter) -> u32 {
        parameter.default.as_ref().map_or(0, |words| self.heap.words(words))
    }

    fn annotations(&mut self, annotations: &'e [Parameter]) {
        self.records.words(&[annotations.len() as u32]);
        for annotation in annotations {
            self.name_and_type(annotation, ShaderRecord::Code);
            if annotation.ty.is_object() {
                self.elements(annotation, ShaderRecord::Code);
            } else {
                let value = self.default(annotation);
                self.records.words(&[value]);
            }
        }
    }

    /// Of what a pool holds, only the declaration is written.
    fn buffer(&mut self, buffer: &'e Buffer, members: &[&'e Parameter]) {
        let flags =
            if buffer.is_texture { IS_TEXTURE } else { 0 } | if buffer.is_single { IS_SINGLE } else { 0 };
        let name = self.string(&buffer.name);
        self.records.words(&[
            name,
            buffer.size,
            flags,
            members.len() as u32,
            buffer.register.unwrap_or(NONE),
        ]);
        if !buffer.is_shared {
            self.annotations(&buffer.annotations);
        }
        for (member, place) in members.iter().filter_map(|it| Some((*it, it.place?))) {
            self.name_and_type(member, ShaderRecord::Code);
            let (semantic, default) = (self.optional(&member.semantic), self.default(member));
            self.records.words(&[
                semantic,
                place.offset,
                default,
                if place.is_chosen { IS_CHOSEN } else { 0 },
            ]);
            if !buffer.is_shared {
                self.annotations(&member.annotations);
            }
        }
    }

    fn object(&mut self, object: &'e Parameter) {
        let records = object.elements.iter().filter_map(Value::shader).map(ShaderRecord::of);
        let record = records.fold(ShaderRecord::shortest(object.ty.base), ShaderRecord::max);
        self.name_and_type(object, record);
        let semantic = self.optional(&object.semantic);
        self.records.words(&[semantic, NONE]);
        if !object.is_shared {
            self.elements(object, record);
            self.annotations(&object.annotations);
        }
    }

    fn elements(&mut self, object: &'e Parameter, record: ShaderRecord) {
        for element in object.each_element() {
            let words = match (object.ty.base.holds(), element) {
                (ElementContents::Nothing, _) => return,
                (ElementContents::States, _) => vec![element.states().len() as u32],
                (_, Value::String(text)) => vec![self.string(text)],
                (_, Value::Shader(shader)) => self.shader(shader)[..record as usize].to_vec(),
                _ => vec![0; record as usize],
            };
            self.records.words(&words);
            self.states(element.states());
        }
    }

    /// A full record, which starts with the shorter ones.
    fn shader(&mut self, shader: &'e Shader) -> [u32; ShaderRecord::Full as usize] {
        if self.code[shader.code] == 0 {
            self.code[shader.code] = self.heap.sized(&[self.effect.shaders[shader.code]]);
        }
        let mut words = [
            self.code[shader.code],
            0,
            0,
            0,
            0,
            shader.stream_output.len() as u32,
            shader.rasterised_stream,
            0,
            0,
        ];
        for (word, declaration) in words[1..=STREAMS].iter_mut().zip(&shader.stream_output) {
            *word = self.optional(declaration);
        }
        (words[7], words[8]) =
            (shader.bindings.len() as u32, self.instances(shader.bindings.iter().map(Some)));
        words
    }

    fn instances(&mut self, instances: impl Iterator<Item = Option<&'e Reference>>) -> u32 {
        let words = instances.flat_map(|instance| match instance {
            Some(Reference { name, index: Some(Index::Constant(index)) }) => [self.string(name), *index],
            Some(Reference { name, .. }) => [self.string(name), NONE],
            None => [0, NONE],
        });
        let words: Vec<_> = words.collect();
        if words.is_empty() { 0 } else { self.heap.words(&words) }
    }

    fn interface(&mut self, interface: &'e Parameter) {
        self.name_and_type(interface, ShaderRecord::Code);
        let instance =
            |element: &'e Value| if let Value::Parameter(instance) = element { Some(instance) } else { None };
        let is_set = interface.elements.iter().any(|element| instance(element).is_some());
        let instances = if is_set { self.instances(interface.each_element().map(instance)) } else { 0 };
        self.records.words(&[instances, 0]);
        self.annotations(&interface.annotations);
    }

    fn section<T>(&mut self, section: &'e Section<T>) {
        let name = self.optional(&section.name);
        self.records.words(&[name, section.parts.len() as u32]);
        self.annotations(&section.annotations);
    }

    fn states(&mut self, states: &'e [Assignment]) {
        for state in states {
            let (source, at) = self.value(&state.value);
            self.records.words(&[state.state as u32, state.index, source, at]);
        }
    }

    fn value(&mut self, value: &'e Value) -> (u32, u32) {
        let constant = |numbers: &[(Base, u32)]| {
            let pairs =
                numbers.iter().flat_map(|&(base, bits)| [base.code(Profile::V4_0).unwrap_or(0), bits]);
            (source::CONSTANT, [numbers.len() as u32].into_iter().chain(pairs).collect())
        };
        let (source, words): (_, Vec<u32>) = match value {
            Value::Constant(numbers) => constant(numbers),
            Value::Expression(expression) => {
                return (source::EXPRESSION, self.heap.sized(&[&expression.to_bytes()]));
            }
            Value::Parameter(Reference { name, index }) => {
                let name = self.string(name);
                match index {
                    None => return (source::PARAMETER, name),
                    Some(Index::Constant(index)) => (source::CONSTANT_INDEX, vec![name, *index]),
                    Some(Index::Parameter(index)) => {
                        (source::PARAMETER_INDEX, vec![name, self.string(index)])
                    }
                    Some(Index::Expression(index)) => {
                        (source::EXPRESSION_INDEX, vec![name, self.heap.sized(&[&index.to_bytes()])])
                    }
                }
            }
            Value::Shader(shader) => {
                self.inline_shaders += 1;
                match (ShaderRecord::of(shader), self.shader(shader)) {
                    (ShaderRecord::Full, words) => (source::FULL_SHADER, words.into()),
                    (_, words) => (source::SHADER, words[..ShaderRecord::WithStream as usize].into()),
                }
            }
            _ => constant(&[(Base::Int, 0)]),
        };
        (source, self.heap.words(&words))
    }
}
