//! `IFCE`: the classes, instances and interface slots of class linkage.

use umbrage_base::binary::{Budget, Bytes, ChunkWriter, Result};
use umbrage_interface::{Class, ClassInstance, ClassLinkage, InterfaceSlots};

fn pair(low: u16, high: u16) -> u32 {
    u32::from(low) | u32::from(high) << 16
}

fn halves(word: u32) -> [u16; 2] {
    [word as u16, (word >> 16) as u16]
}

pub(crate) fn write<'s>(out: &mut ChunkWriter<'_, 's>, linkage: &'s ClassLinkage) {
    let ClassLinkage { classes, instances, slots, .. } = linkage;
    out.reserve(36);
    let slots_at = out.reserve(16 * slots.len());
    let classes_at = out.reserve(12 * classes.len());
    let instances_at = out.reserve(16 * instances.len());
    let counts = [instances.len(), classes.len(), slots.len()].map(|count| count as u32);
    out.patch(
        0,
        &[counts[0], counts[1], counts[2], linkage.slot_count(), instances_at, classes_at, slots_at],
    );
    for (index, slots) in (0..).zip(slots) {
        let ids =
            out.bytes(&slots.classes.iter().flat_map(|class| class.0.to_le_bytes()).collect::<Vec<_>>());
        let tables = out.words(&slots.classes.iter().map(|class| class.1).collect::<Vec<_>>());
        out.patch(slots_at + 16 * index, &[slots.count, slots.classes.len() as u32, ids, tables]);
    }
    for (index, instance) in (0..).zip(instances) {
        let [texture, sampler] =
            [instance.first_texture, instance.first_sampler].map(|one| one.unwrap_or(u16::MAX));
        let (name, place) = (out.aligned_string(&instance.name), pair(instance.buffer, instance.offset));
        out.patch(
            instances_at + 16 * index,
            &[name, pair(instance.class, instance.count), place, pair(texture, sampler)],
        );
    }
    for (id, class) in (0..).zip(classes) {
        let record =
            [out.aligned_string(&class.name), pair(0, class.registers), pair(class.textures, class.samplers)];
        out.patch(classes_at + 12 * id, &record);
    }
}

pub(crate) fn read(chunk: Bytes, linkage: &mut ClassLinkage) -> Result<()> {
    let [instance_count, class_count, slot_records, _, instances, classes, slots] =
        chunk.record(0, "the header of the class linkage")?;
    let mut budget = Budget::of(chunk);
    for record in chunk.table(classes, class_count, 12, "the list of classes")? {
        let [name, size, objects] = record.words();
        let ([_, registers], [textures, samplers]) = (halves(size), halves(objects));
        linkage.classes.push(Class { name: budget.string(chunk, name)?, registers, textures, samplers });
    }
    for record in chunk.table(instances, instance_count, 16, "the list of class instances")? {
        let [name, kind, place, objects] = record.words();
        let ([class, count], [buffer, offset]) = (halves(kind), halves(place));
        let [first_texture, first_sampler] =
            halves(objects).map(|first| Some(first).filter(|&first| first != u16::MAX));
        let name = budget.string(chunk, name)?;
        linkage.instances.push(ClassInstance {
            name,
            class,
            count,
            buffer,
            offset,
            first_texture,
            first_sampler,
        });
    }
    for record in chunk.table(slots, slot_records, 16, "the list of interface slots")? {
        let [count, class_count, ids, tables] = record.words();
        let ids = chunk.table(ids, class_count, 2, "a slot's classes")?;
        let tables = chunk.table(tables, class_count, 4, "a slot's function tables")?;
        budget.spend(8 * ids.len(), record)?;
        let classes = ids
            .zip(tables)
            .map(|(id, table)| (u16::from_le_bytes([id.data[0], id.data[1]]), table.words::<1>()[0]));
        linkage.slots.push(InterfaceSlots { count, classes: classes.collect() });
    }
    Ok(())
}
