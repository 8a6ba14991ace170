//! Writes a built module as bitcode. The numbers of blocks and records are those of LLVM 3.7.

mod bits;
mod body;

use self::bits::{BitWriter, rotated};
use super::metadata::MetadataItem;
use super::module::LlvmValue;
use super::{Attachment, LlvmValueId, MetadataId, ModuleBuilder, TypeShape, ValueForm};

const TRIPLE: &str = "dxil-ms-dx";

impl ModuleBuilder {
    /// `layout` is LLVM's description of the sizes and alignments of types.
    pub(crate) fn encode(&self, layout: &str) -> Vec<u8> {
        // Bitcode numbers the globals, the functions and then the constants, which are shortest when sorted by type.
        let mut order: Vec<LlvmValueId> = (0..self.values.len() as u32).collect();
        order.sort_by_key(|&value| match self.values[value as usize] {
            LlvmValue { form: ValueForm::Global(_), .. } => 0,
            LlvmValue { form: ValueForm::Function(_), .. } => 1,
            LlvmValue { ty, .. } => 2 + ty,
        });
        let mut numbers = vec![0; order.len()];
        (0..).zip(&order).for_each(|(number, &value)| numbers[value as usize] = number);
        let encoder = ModuleEncoder { module: self, numbers };

        let instructions: usize = self.bodies.iter().map(|it| it.body.instructions.len()).sum();
        let mut writer = BitWriter::new(512 + 3 * instructions);
        writer.block(8, |writer| {
            writer.record(1, &[1u8]);
            encoder.attributes(writer);
            writer.block(17, |writer| encoder.types(writer));
            writer.record(2, TRIPLE.as_bytes());
            writer.record(3, layout.as_bytes());
            encoder.declarations(writer);
            writer.block(11, |writer| {
                encoder.constants(writer, &order[self.globals.len() + self.functions.len()..])
            });
            writer.block(15, |writer| encoder.metadata(writer));
            if self.bodies.iter().any(|body| !body.attachments.is_empty()) {
                writer.block(15, |writer| {
                    Attachment::NAMES
                        .iter()
                        .for_each(|&(kind, name)| writer.record_of(6, &[kind as u32], name.as_bytes()));
                });
            }
            writer.block(14, |writer| {
                self.names.iter().for_each(|(value, name)| {
                    writer.record_of(1, &[encoder.number(*value)], name.as_bytes())
                });
            });
            self.bodies.iter().for_each(|body| writer.block(12, |writer| encoder.body(writer, body)));
        });
        writer.finish()
    }
}

struct ModuleEncoder<'a> {
    module: &'a ModuleBuilder,
    /// The number in bitcode of each of the module's values.
    numbers: Vec<u32>,
}

impl ModuleEncoder<'_> {
    fn attributes(&self, writer: &mut BitWriter) {
        const OF_FUNCTION: u32 = u32::MAX;
        let all = &self.module.attributes;
        if all.is_empty() {
            return;
        }
        writer.block(10, |writer| {
            for (group, attributes) in (1..).zip(all) {
                let mut fields: Vec<u64> = attributes.known.iter().flat_map(|&code| [0, code]).collect();
                for parts @ [_, value] in &attributes.named {
                    fields.push(if value.is_empty() { 3 } else { 4 });
                    let texts = parts.iter().filter(|text| !text.is_empty());
                    fields.extend(texts.flat_map(|text| text.bytes().chain([0])).map(u64::from));
                }
                writer.record_of(3, &[group, OF_FUNCTION], &fields);
            }
        });
        writer.block(9, |writer| (1..=all.len() as u32).for_each(|group| writer.record(2, &[group])));
    }

    fn types(&self, writer: &mut BitWriter) {
        let types = &self.module.types;
        writer.record(1, &[types.len() + 1]);
        for id in 0..types.len() {
            match types[id].shape {
                TypeShape::Void => writer.record::<u32>(2, &[]),
                TypeShape::Float => writer.record::<u32>(3, &[]),
                TypeShape::Double => writer.record::<u32>(4, &[]),
                TypeShape::Half => writer.record::<u32>(10, &[]),
                TypeShape::Other => writer.record::<u32>(16, &[]),
                TypeShape::Integer(bits) => writer.record(7, &[bits]),
                TypeShape::Pointer(to, space) => writer.record(8, &[to, space]),
                TypeShape::Array(length, of) => writer.record(11, &[length, of]),
                TypeShape::Vector(length, of) => writer.record(12, &[length, of]),
                TypeShape::Function(signature) => writer.record_of(21, &[0], types.list(signature)),
                TypeShape::Struct { name, members } if name.len == 0 => {
                    writer.record_of(18, &[0], types.list(members))
                }
                TypeShape::Struct { name, members } => {
                    writer.record(19, name.of(&types.names));
                    writer.record_of(20, &[0], types.list(members));
                }
            }
        }
        // LLVM always lists the type of metadata, and vkd3d reads no module without it.
        writer.record::<u32>(16, &[]);
    }

    fn declarations(&self, writer: &mut BitWriter) {
        const HAS_TYPE: u32 = 1 << 1;
        const INTERNAL: u32 = 3;
        let module = self.module;
        for global in &module.globals {
            let is_constant = u32::from(global.is_constant);
            let flags = is_constant | HAS_TYPE | global.space << 2;
            let initialiser = global.initialiser.map_or(0, |value| self.number(value) + 1);
            let alignment = if module.types[global.ty].has_wide { 4 } else { 3 };
            writer.record(
                7,
                &[
                    global.ty,
                    flags,
                    initialiser,
                    if initialiser == 0 { 0 } else { INTERNAL * is_constant },
                    alignment,
                    0,
                ],
            );
        }
        for &(function, attributes) in &module.functions {
            let LlvmValue { ty, form } = module.values[function as usize];
            let is_declaration = u32::from(form == ValueForm::Function(None));
            writer.record_of(8, &[ty, 0, is_declaration, 0, attributes], &[0u8; 10]);
        }
    }

    fn constants(&self, writer: &mut BitWriter, constants: &[LlvmValueId]) {
        let (module, mut current) = (self.module, None);
        for &LlvmValue { ty, form } in constants.iter().map(|&value| &module.values[value as usize]) {
            if current.replace(ty) != Some(ty) {
                writer.record(1, &[ty]);
            }
            match (form, module.types[ty].shape) {
                (ValueForm::Bits(0), _) => writer.record::<u32>(2, &[]),
                (ValueForm::Bits(bits), TypeShape::Integer(width)) => {
                    writer.record(4, &[rotated((bits << (64 - width)) as i64 >> (64 - width))]);
                }
                (ValueForm::Bits(bits), _) => writer.record(6, &[bits]),
                (ValueForm::Cast(from), _) => {
                    let (code, source) = (super::CastCode::Bitcast as u32, module.values[from as usize].ty);
                    writer.record(11, &[code, source, self.number(from)]);
                }
                (ValueForm::Element(array, operands), _) => {
                    let typed = |&value: &u64| [module.values[value as usize].ty, self.number(value as u32)];
                    writer.record_of(
                        20,
                        &[array],
                        &Vec::from_iter(operands.of(&module.words).iter().flat_map(typed)),
                    );
                }
                (ValueForm::Data(bits), _) => writer.record(22, bits.of(&module.words)),
                (ValueForm::Aggregate(members), _) => {
                    let members = members.of(&module.words).iter().map(|&member| self.number(member as u32));
                    writer.record(7, &members.collect::<Vec<_>>());
                }
                _ => writer.record::<u32>(3, &[]),
            }
        }
    }

    fn metadata(&self, writer: &mut BitWriter) {
        let ModuleBuilder { metadata, distinct, .. } = self.module;
        let mut distinct = distinct.iter().peekable();
        for (id, item) in (1..).map(MetadataId).zip(&metadata.items) {
            match *item {
                MetadataItem::Text(text) => writer.record(1, text.of(&metadata.text)),
                MetadataItem::Value(ty, value) => writer.record(2, &[ty, self.number(value)]),
                MetadataItem::List(members) => {
                    writer.record(
                        if distinct.next_if_eq(&&id).is_some() { 5 } else { 3 },
                        members.of(&metadata.members),
                    );
                }
                MetadataItem::Record(code, fields) => writer.record(code, fields.of(&metadata.members)),
                MetadataItem::Other => writer.record::<u32>(3, &[]),
            }
        }
        for (name, members) in &metadata.named {
            writer.record(4, name.of(&metadata.text));
            writer.record(
                10,
                &members.of(&metadata.members).iter().map(|member| member - 1).collect::<Vec<_>>(),
            );
        }
    }
}
