//! Writes `crates/spirv/src/grammar/tables.rs` to standard output.
//!
//! Usage: `grammar HEADERS RECORDS`. `HEADERS` is the folder of the Khronos `*.grammar.json` files. `RECORDS` is
//! the output of `llvm-tblgen --dump-json` on MLIR's `SPIRVOps.td`, which tells what MLIR knows, and by which name.
//!
//! The tables refer to each other by index. They hold no pointer, so a process does no work to load them.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::path::Path;

use serde_json::Value;

/// The variant of `Set`, the grammar file and the prefix of op names, for each instruction set.
const SETS: [(&str, &str, &str); 5] = [
    ("Core", "spirv.core", ""),
    ("Gl", "extinst.glsl.std.450", "GL."),
    ("Cl", "extinst.opencl.std.100", "CL."),
    ("DebugInfo", "extinst.debuginfo", "DebugInfo."),
    ("ClDebugInfo", "extinst.opencl.debuginfo.100", "CLDebugInfo."),
];

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn number(value: &Value) -> u64 {
    let hexadecimal = || u64::from_str_radix(text(value).trim_start_matches("0x"), 16).ok();
    value.as_u64().or_else(hexadecimal).expect("the grammar has a number here")
}

/// `FPRoundingMode` and `'FP Rounding Mode'` both give `fp_rounding_mode`.
fn snake_case(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let mut spaced = String::new();
    for (at, &letter) in letters.iter().enumerate() {
        let ends_run = letters.get(at + 1).is_some_and(char::is_ascii_lowercase);
        if at > 0 && letter.is_ascii_uppercase() && (ends_run || !letters[at - 1].is_ascii_uppercase()) {
            spaced.push(' ');
        }
        spaced.push(if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().collect::<Vec<_>>().join("_")
}

/// The rows of one static array, in which equal runs are shared.
#[derive(Default)]
struct Table(Vec<String>);

impl Table {
    fn span(&mut self, rows: &[String]) -> String {
        let found =
            if rows.is_empty() { Some(0) } else { self.0.windows(rows.len()).position(|run| run == rows) };
        let start = found.unwrap_or_else(|| {
            self.0.extend_from_slice(rows);
            self.0.len() - rows.len()
        });
        format!("S({start},{})", rows.len())
    }

    fn print(&self, name: &str, element: &str, per_line: usize) {
        println!("pub(super) static {name}: [{element}; {}] = [", self.0.len());
        self.0.chunks(per_line).for_each(|rows| println!("{},", rows.join(",")));
        println!("];");
    }
}

/// MLIR's TableGen records.
struct Mlir(Value);

impl Mlir {
    fn record(&self, reference: &Value) -> &Value {
        &self.0[text(&reference["def"])]
    }

    fn all(&self, class: &str) -> impl Iterator<Item = &Value> {
        list(&self.0["!instanceof"][class]).iter().map(|name| &self.0[text(name)])
    }

    /// The cases, if MLIR has this enumeration.
    fn enumeration(&self, kind: &str) -> Option<BTreeMap<u64, &str>> {
        let class = |attr: &Value| text(&self.record(&attr["enum"])["className"]).trim_end_matches("KHR");
        let attr = self.all("EnumAttr").find(|attr| class(attr) == kind)?;
        let cases = list(&self.record(&attr["enum"])["enumerants"]).iter().map(|case| self.record(case));
        Some(cases.map(|case| (number(&case["value"]), text(&case["str"]))).collect())
    }

    /// The op for an instruction. MLIR moves most vendor suffixes to the front: `KHR.AssumeTrue`.
    fn op(&self, name: &str) -> Option<&Value> {
        self.all("Op").find(|op| {
            let own = text(&op["opName"]);
            own == name || own.split_once('.').is_some_and(|(vendor, rest)| format!("{rest}{vendor}") == name)
        })
    }

    /// The names of an op's attributes, but for those that hold a parameter of another.
    fn attributes<'a>(&self, op: &'a Value) -> Vec<&'a str> {
        let is_attribute = |argument: &Value| {
            let mut record = self.record(argument);
            if record["constraint"].is_object() {
                record = self.record(&record["constraint"]);
            }
            list(&record["!superclasses"]).iter().any(|class| class == "Attr")
        };
        let attributes = list(&op["arguments"]["args"]).iter().filter(|pair| is_attribute(&pair[0]));
        attributes.map(|pair| text(&pair[1])).filter(|name| !name.ends_with("alignment")).collect()
    }
}

#[derive(Default)]
struct Tables {
    strings: String,
    kind_names: Vec<String>,
    capability_values: BTreeMap<String, u64>,
    extension_names: Vec<String>,
    numbers: Table,
    needs: Table,
    slots: Table,
    enumerants: Table,
    spellings: Table,
    kinds: Table,
    decorations: Table,
    instructions: Table,
    instruction_names: Vec<String>,
}

impl Tables {
    fn string(&mut self, string: &str) -> String {
        let start = self.strings.find(string).unwrap_or_else(|| {
            self.strings.push_str(string);
            self.strings.len() - string.len()
        });
        format!("S({start},{})", string.len())
    }

    fn needs(&mut self, item: &Value) -> usize {
        let minor = |version: &Value, default| match version.as_str() {
            Some(version) => version.strip_prefix("1.").unwrap_or("255").to_owned(),
            None => String::from(default),
        };
        let capability = |name| self.capability_values[text(name)].to_string();
        let extension =
            |name| self.extension_names.partition_point(|own| own.as_str() < text(name)).to_string();
        let capabilities: Vec<_> = list(&item["capabilities"]).iter().map(capability).collect();
        let extensions: Vec<_> = list(&item["extensions"]).iter().map(extension).collect();
        let (capabilities, extensions) = (self.numbers.span(&capabilities), self.numbers.span(&extensions));
        let (first, last) = (minor(&item["version"], "0"), minor(&item["lastVersion"], "255"));
        let row = [format!("n({first},{last},{capabilities},{extensions})")];
        self.needs.span(&row);
        self.needs.0.iter().position(|own| *own == row[0]).expect("the row was just added")
    }

    /// `renames` gives MLIR's names to the operands that are not plain ids, in order.
    fn slots(&mut self, operands: &[Value], renames: &[&str]) -> String {
        let (mut rows, mut names, mut renames) = (Vec::new(), BTreeSet::new(), renames.iter());
        for operand in operands.iter().filter(|operand| !text(&operand["kind"]).starts_with("IdResult")) {
            let mut name = snake_case(operand["name"].as_str().unwrap_or(text(&operand["kind"])));
            let kind = match text(&operand["kind"]) {
                "IdRef" if name == "memory_layout" && renames.len() > 0 => "IdMatrixLayout",
                "IdRef" if name == "type" && renames.len() > 0 => "IdType",
                kind if self.kind_names.iter().any(|own| own == kind) => kind,
                // An enumeration of a debug-info set.
                _ => "LiteralInteger",
            };
            if let Some(rename) = (kind != "IdRef").then(|| renames.next()).flatten() {
                name = (*rename).to_owned();
            }
            while !names.insert(name.clone()) {
                name.insert_str(0, "source_");
            }
            let count = match text(&operand["quantifier"]) {
                "?" => "Optional",
                "*" => "Any",
                _ => "One",
            };
            rows.push(format!("s(K::{kind},{count},{})", self.string(&name)));
        }
        self.slots.span(&rows)
    }

    fn kind(&mut self, kind: &Value, mlir: &Mlir) {
        let name = text(&kind["kind"]);
        let cases = mlir.enumeration(name).unwrap_or_default();
        let mut enumerants: Vec<_> = list(&kind["enumerants"]).iter().collect();
        enumerants.sort_by_key(|enumerant| number(&enumerant["value"]));
        let (mut rows, mut spellings) = (Vec::new(), BTreeMap::new());
        for enumerant in enumerants {
            let (value, official) = (number(&enumerant["value"]), text(&enumerant["enumerant"]));
            let own = cases.get(&value).copied().unwrap_or(official);
            let aliases = list(&enumerant["aliases"]).iter().map(text);
            spellings.extend(aliases.chain([official, own]).map(|spelling| (spelling, value)));
            let (parameters, needs) =
                (self.slots(list(&enumerant["parameters"]), &[]), self.needs(enumerant));
            rows.push(format!(
                "e({value},{},{},{parameters},{needs})",
                self.string(own),
                cases.contains_key(&value)
            ));
            if name == "Decoration" {
                let attribute = self.string(&snake_case(own));
                self.decorations.0.push(attribute);
            }
        }
        let spellings: Vec<_> =
            spellings.iter().map(|(name, value)| format!("({},{value})", self.string(name))).collect();
        let (rows, spellings) = (self.enumerants.span(&rows), self.spellings.span(&spellings));
        let row = format!("k({},C::{},{rows},{spellings})", self.string(name), text(&kind["category"]));
        self.kinds.0.push(row);
    }

    fn instruction(&mut self, (set, _, prefix): (&str, &str, &str), instruction: &Value, mlir: &Mlir) {
        let official = text(&instruction["opname"]);
        let name = format!("{prefix}{}", if prefix.is_empty() { &official[2..] } else { official });
        let op = mlir.op(&name);
        let name = format!("spirv.{}", op.map_or(name.as_str(), |op| text(&op["opName"])));
        let operands = list(&instruction["operands"]);
        let has = |kind| !prefix.is_empty() || operands.iter().any(|operand| operand["kind"] == kind);
        let result = match (has("IdResultType"), has("IdResult")) {
            (true, _) => "Value",
            (_, true) => "Id",
            _ => "Nothing",
        };
        let class = instruction["class"].as_str().unwrap_or("Extension").replace(['-', '_'], "");
        let class = class.replace("@exclude", "Reserved").replace("andLogical", "").replace("DeviceSide", "");
        let slots = self.slots(operands, &op.map(|op| mlir.attributes(op)).unwrap_or_default());
        let (opcode, needs, span) =
            (number(&instruction["opcode"]), self.needs(instruction), self.string(&name));
        self.instructions.0.push(format!(
            "/* {official} */ i(Set::{set},{opcode},{span},Class::{class},{result},{slots},{needs})"
        ));
        self.instruction_names.push(name);
    }

    fn print(mut self, known_extensions: &BTreeSet<&str>) {
        let names = std::mem::take(&mut self.extension_names);
        let extension =
            |name: &String| format!("({},{})", self.string(name), known_extensions.contains(name.as_str()));
        let extensions = Table(names.iter().map(extension).collect());
        let mut by_name: Vec<_> = (0..self.instruction_names.len()).collect();
        by_name.sort_by_key(|&index| &self.instruction_names[index]);

        println!("// @generated by tools/src/bin/grammar.rs from the Khronos SPIR-V grammar. Do not edit.");
        println!("//! The grammar as data.\n");
        println!("use super::rows::{{e, i, k, n, s}};");
        println!(
            "use super::{{Category as C, Class, Count::*, Enumerant, Instruction, KindInfo, Needs, Set, Slot, Span as S, Yields::*}};"
        );
        println!("use Kind as K;\n");
        println!(
            "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]\n#[allow(dead_code)]\npub(crate) enum Kind {{"
        );
        self.kind_names.chunks(6).for_each(|names| println!("{},", names.join(", ")));
        println!("IdMatrixLayout, IdType,\n}}");
        self.instructions.print("INSTRUCTIONS", "Instruction", 2);
        Table(by_name.iter().map(usize::to_string).collect()).print("BY_NAME", "u16", 40);
        self.slots.print("SLOTS", "Slot", 8);
        self.kinds.print("KINDS", "KindInfo", 2);
        self.enumerants.print("ENUMERANTS", "Enumerant", 6);
        self.spellings.print("SPELLINGS", "(S, u32)", 12);
        self.decorations.print("DECORATION_ATTRIBUTES", "S", 16);
        extensions.print("EXTENSIONS", "(S, bool)", 12);
        self.needs.print("NEEDS", "Needs", 8);
        self.numbers.print("NUMBERS", "u16", 40);
        let lines: Vec<_> = self.strings.as_bytes().chunks(200).map(String::from_utf8_lossy).collect();
        println!("pub(super) const STRINGS: &str = \"\\\n{}\";", lines.join("\\\n"));
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [headers, records] = arguments.as_slice() else {
        return Err("usage: grammar HEADERS RECORDS".into());
    };
    let load = |path: &Path| Ok::<Value, Box<dyn Error>>(serde_json::from_slice(&std::fs::read(path)?)?);
    let grammars =
        SETS.iter().map(|(_, file, _)| load(&Path::new(headers).join(format!("{file}.grammar.json"))));
    let grammars = grammars.collect::<Result<Vec<_>, _>>()?;
    let mlir = Mlir(load(Path::new(records))?);

    let kinds = list(&grammars[0]["operand_kinds"]);
    let mut tables = Tables {
        kind_names: kinds.iter().map(|kind| text(&kind["kind"]).into()).collect(),
        ..Tables::default()
    };
    for capability in
        kinds.iter().filter(|kind| kind["kind"] == "Capability").flat_map(|kind| list(&kind["enumerants"]))
    {
        for name in list(&capability["aliases"]).iter().chain([&capability["enumerant"]]) {
            tables.capability_values.insert(text(name).into(), number(&capability["value"]));
        }
    }
    let known: BTreeSet<_> =
        mlir.enumeration("Extension").ok_or("the records have no extensions")?.into_values().collect();
    let items =
        kinds.iter().flat_map(|kind| list(&kind["enumerants"])).chain(list(&grammars[0]["instructions"]));
    let extensions: BTreeSet<_> =
        items.flat_map(|item| list(&item["extensions"])).map(text).chain(known.clone()).collect();
    tables.extension_names = extensions.into_iter().map(String::from).collect();

    kinds.iter().for_each(|kind| tables.kind(kind, &mlir));
    for (set, grammar) in SETS.into_iter().zip(&grammars) {
        let mut instructions: Vec<_> = list(&grammar["instructions"]).iter().collect();
        instructions.sort_by_key(|instruction| number(&instruction["opcode"]));
        instructions.into_iter().for_each(|instruction| tables.instruction(set, instruction, &mlir));
    }
    tables.print(&known);
    Ok(())
}
