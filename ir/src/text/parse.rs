//! Parses a module: its version, its declarations, and the calls between its functions.

use super::body::{self, Body};
use super::operations::Attributes;
use super::parser::{Global, ModuleParser};
use super::scanner::{Parsed, Scanner};
use super::words::{Word, read_flag};
use super::{IMPLIED_SUBGROUP_SIZE, MAGIC, ParseError, VERSION, constants, stages};
use crate::limits::is_subgroup_size;
use crate::limits::{MAX_ARRAY_ELEMENTS, MAX_LOCATIONS};
use crate::{FunctionId, Module, Op, Resource, ResourceKind, Stage, VaryingName, verify};
use gcnc_entity::EntityMap;
use std::collections::{HashMap, HashSet};

/// Reads the text form, exactly as it is written, and verifies the result.
pub fn parse(text: &str) -> Result<Module, ParseError> {
    let module = Module { subgroup_size: Some(IMPLIED_SUBGROUP_SIZE), ..Module::default() };
    let mut parser = ModuleParser { scanner: Scanner::new(text), module, globals: HashMap::new() };
    parser.version()?;
    parser.declarations()?;
    let bodies = parser.functions()?;
    verify::check(&parser.module).map_err(|error| {
        let position = error.at.map_or(0, |(function, value)| bodies[function].positions[value]);
        parser.scanner.error_at(position, error.problem)
    })?;
    Ok(parser.module)
}

impl ModuleParser<'_> {
    fn version(&mut self) -> Parsed<()> {
        if !self.scanner.eat_word(MAGIC) {
            return Err(self.scanner.expected(&format!("`{MAGIC} {VERSION}`")));
        }
        let start = self.scanner.position();
        let version: u32 = self.scanner.number()?;
        if !(1..=VERSION).contains(&version) {
            let message = format!("this is version {version} of the text form; the newest known is {VERSION}");
            return Err(self.scanner.error_at(start, message));
        }
        self.scanner.end_line()
    }

    fn declarations(&mut self) -> Parsed<()> {
        let mut seen = HashSet::new();
        while self.scanner.peek_word() != "fn" {
            let (start, word) = (self.scanner.position(), self.scanner.peek_word());
            match word {
                "resource" => self.named(word, Self::resource)?,
                "table" => self.named(word, Self::table)?,
                "file" => self.named(word, Self::file)?,
                "varying" => self.varying()?,
                "feedback_buffer" => stages::read_feedback_buffer(&mut self.scanner, &mut self.module.feedback)?,
                "capture" => stages::read_capture(&mut self.scanner, &mut self.module.feedback)?,
                _ if !seen.insert(word) => {
                    return Err(self.scanner.error_at(start, format!("`{word}` is given twice")));
                }
                _ => self.property()?,
            }
            self.scanner.end_line()?;
        }
        if self.module.stage == Stage::Compute && !seen.contains("workgroup_size") {
            self.module.workgroup_size = [1; 3];
        }
        if self.module.stage == Stage::Geometry
            && let Some(missing) = stages::GEOMETRY_DECLARATIONS.into_iter().find(|word| !seen.contains(word))
        {
            return Err(self.scanner.expected(&format!("`{missing}`")));
        }
        Ok(())
    }

    fn property(&mut self) -> Parsed<()> {
        let Self { scanner, module, .. } = self;
        if scanner.eat_word("stage") {
            module.stage = Stage::read(scanner)?;
        } else if scanner.eat_word("workgroup_size") {
            let position = scanner.position();
            module.workgroup_size = extents(scanner)?;
            if module.workgroup_size.contains(&0) {
                return Err(scanner.error_at(position, "the work group is empty"));
            }
        } else if scanner.eat_word("max_group_count") {
            module.max_group_count = Some(extents(scanner)?);
        } else if scanner.eat_word("subgroup_size") {
            module.subgroup_size = scanner.word("`32`, `64` or `any`", |word| match word {
                "any" => Some(None),
                _ => word.parse().ok().filter(|&lanes| is_subgroup_size(lanes)).map(Some),
            })?;
        } else if let Some(bytes) = scanner.keyed("shared_bytes")? {
            module.shared_bytes = bytes;
        } else if let Some(bytes) = scanner.keyed("push_constant_bytes")? {
            module.push_constant_bytes = bytes;
        } else if let Some(count) = scanner.keyed("clip_distances")? {
            module.clip_distances = count;
        } else if let Some(count) = scanner.keyed("cull_distances")? {
            module.cull_distances = count;
        } else if scanner.eat_word("modes") {
            module.modes = flag_list(scanner)?;
        } else if scanner.eat_word("floats") {
            module.float_controls = flag_list(scanner)?;
        } else if !stages::try_read(scanner, module)? {
            return Err(scanner.expected("a declaration or `fn`"));
        }
        Ok(())
    }

    fn varying(&mut self) -> Parsed<()> {
        let Self { scanner, module, .. } = self;
        scanner.expect("varying")?;
        let (is_input, start, location) = (scanner.eat_word("input"), scanner.position(), scanner.number()?);
        let is_behind = |last: &VaryingName| (last.is_input, last.location) >= (is_input, location);
        if location >= MAX_LOCATIONS || module.varying_names.last().is_some_and(is_behind) {
            return Err(scanner.error_at(start, format!("the locations must ascend, and be below {MAX_LOCATIONS}")));
        }
        scanner.expect("=")?;
        let (is_semantic, name) = (scanner.eat_word("semantic"), scanner.string()?);
        module.varying_names.push(VaryingName {
            location,
            name,
            is_semantic,
            has_location: scanner.eat_word("located"),
            is_input,
        });
        Ok(())
    }

    fn named(&mut self, keyword: &str, definition: fn(&mut Self) -> Parsed<Global>) -> Parsed<()> {
        self.scanner.expect(keyword)?;
        let (start, symbol) = (self.scanner.position(), self.scanner.symbol('$')?);
        if self.globals.contains_key(&symbol) {
            return Err(self.scanner.error_at(start, format!("${symbol} is defined twice")));
        }
        self.scanner.expect("=")?;
        let global = definition(self)?;
        self.globals.insert(symbol, global);
        Ok(())
    }

    fn resource(&mut self) -> Parsed<Global> {
        let mut resource = Resource { set: 0, binding: 0, kind: ResourceKind::read(&mut self.scanner)?, count: 1 };
        Attributes::read(&mut self.scanner, |list| {
            while let Some(scanner) = list.try_next() {
                let field = scanner.word("`set`, `binding` or `count`", |word| match word {
                    "set" => Some(&mut resource.set),
                    "binding" => Some(&mut resource.binding),
                    "count" => Some(&mut resource.count),
                    _ => None,
                })?;
                *field = scanner.number()?;
            }
            Ok(())
        })?;
        Ok(Global::Resource(self.module.resources.push(resource)))
    }

    fn table(&mut self) -> Parsed<Global> {
        let start = self.module.table_words.len() as u32;
        for len in 1..=MAX_ARRAY_ELEMENTS {
            let (position, (ty, bits)) = (self.scanner.position(), constants::read(&mut self.scanner)?);
            if ty.bits() != 32 {
                return Err(self.scanner.error_at(position, "a table holds constants of 32 bits"));
            }
            self.module.table_words.push(bits as u32);
            if !self.scanner.eat_comma() {
                return Ok(Global::Table { start, len });
            }
        }
        let message = format!("past the limit of {MAX_ARRAY_ELEMENTS} elements in a table");
        Err(self.scanner.error_at(self.scanner.position(), message))
    }

    fn file(&mut self) -> Parsed<Global> {
        self.module.files.push(self.scanner.string()?);
        Ok(Global::File(self.module.files.len() as u32 - 1))
    }

    fn functions(&mut self) -> Parsed<EntityMap<FunctionId, Body>> {
        let (mut ids, mut bodies) = (HashMap::new(), EntityMap::default());
        while !self.scanner.is_at_end() {
            if !self.scanner.eat_word("fn") {
                return Err(self.scanner.expected("`fn`"));
            }
            let (start, symbol) = (self.scanner.position(), self.scanner.symbol('@')?);
            if ids.insert(symbol.clone(), bodies.next_key()).is_some() {
                return Err(self.scanner.error_at(start, format!("@{symbol} is defined twice")));
            }
            let (mut function, body) = body::read(self, start)?;
            function.name = symbol.name.unwrap_or_default();
            self.module.functions.push(function);
            bodies.push(body);
        }
        for (function, body) in self.module.functions.values_mut().iter_mut().zip(bodies.values()) {
            for (call, callee) in &body.calls {
                let unknown = || self.scanner.error_at(body.positions[*call], format!("@{callee} is not defined"));
                function.set_op(*call, Op::Call(*ids.get(callee).ok_or_else(unknown)?));
            }
        }
        Ok(bodies)
    }
}

/// Up to three numbers. Those that are left out are 1.
fn extents(scanner: &mut Scanner<'_>) -> Parsed<[u32; 3]> {
    let mut extents = [scanner.number()?, 1, 1];
    for extent in &mut extents[1..] {
        if scanner.eat_comma() {
            *extent = scanner.number()?;
        }
    }
    Ok(extents)
}

fn flag_list<F: bitflags::Flags + Copy>(scanner: &mut Scanner<'_>) -> Parsed<F> {
    let mut flags: F = read_flag(scanner)?;
    while scanner.eat_comma() {
        flags.insert(read_flag(scanner)?);
    }
    Ok(flags)
}
