//! Whether the stages that share a buffer or push bytes agree on what is in there.
//!
//! One path must have one offset and one type, used or not. Only stages that use different elements
//! of an array may give those two types. Two paths may share bytes, since a stage may skip another's
//! values with a member of any name. That matters only where both use them: two types there are a
//! finding, and two names are a warning.

use std::collections::HashSet;

use super::stages::pipeline_of;
use crate::error::{Detail, Result, StageVariable, quoted};
use crate::hash::{FastMap, FastSet};
use crate::program::blocks::{Comparison, Level, Member, Placed, Purpose, Version};
use crate::program::roots::{self, Claim, Sharing};
use crate::program::warnings::kept;
use crate::program::{Program, Warning};
use crate::reflect::compilers::slang;
use crate::reflect::usage::coverage::reaches;
use crate::reflect::{Differences, Field, PushConstants, Site, loosely};
use crate::sort::Sort;
use crate::usage::{Flags, Region};
use crate::vulkan::Stage;

/// A finding or a warning takes as much memory as this many leaves.
const COST_OF_FINDING: usize = 64;

/// The differences that give one path two offsets.
const MISPLACED: Differences = Differences::PLACE.union(Differences::POINTER_STRIDE);

#[derive(Default)]
pub(in crate::program) struct Verdict {
    pub(in crate::program) findings: Vec<Detail>,
    pub(in crate::program) warnings: Vec<Warning>,
}

pub(in crate::program) fn check(program: &Program) -> Result<Verdict> {
    let mut verdict = Verdict::default();
    let mut comparison = None;
    for declared in program.0.declarations.chunk_by(|a, b| a.site == b.site) {
        // A site's used declarations come before its unused ones.
        if !declared.get(1).is_some_and(|second| second.is_used()) {
            continue;
        }
        let site = declared[0].site;
        let comparison = comparison
            .get_or_insert_with(|| Comparison::new(Purpose::Agreement, program.0.modules.iter()));
        for mut claims in roots::groups(&program.claims_at(site)) {
            claims.iter_mut().enumerate().for_each(|(position, claim)| claim.owner = position);
            comparison.start_on_claims(&claims);
            let mut check = BlockCheck {
                program,
                site,
                has_views: program.has_views(site),
                claims,
                accesses: None,
                reported: HashSet::new(),
                verdict: &mut verdict,
            };
            while let Some(level) = comparison.next_level()? {
                check.level(comparison, &level)?;
            }
        }
    }
    Ok(verdict)
}

/// Adds a finding for each array that specialization has made too long for its place, since offsets
/// and strides stay as they were compiled (06849).
pub(super) fn check_specialized(program: &Program, findings: &mut Vec<Detail>) {
    if program.0.modules.iter().all(|module| module.spec_constants().next().is_none()) {
        return;
    }
    let mut seen = FastSet::default();
    for (index, declaration) in program.0.declarations.iter().enumerate() {
        let variable = program.variable(index);
        let Some(stage) = declaration.uses.stages.each().next() else { continue };
        let Some(block) = variable.block() else { continue };
        for field in block.contents().parts(true, &mut seen) {
            findings.extend(field.overrun().map(|offset| Detail::Overrun {
                binding: declaration.site.binding(),
                field: field.describe(),
                offset,
                variable: variable.in_stage(stage, variable.describe()),
            }));
        }
    }
}

/// The check of the blocks that are meant as one. Owners are positions among its claims.
struct BlockCheck<'c, 'p> {
    program: &'p Program,
    site: Site,
    has_views: bool,
    claims: Vec<Claim<'p>>,
    /// By root. They are traced only if two paths share a byte.
    accesses: Option<FastMap<usize, Vec<Access>>>,
    /// The pairs of paths that have a finding or a warning.
    reported: HashSet<[String; 2]>,
    verdict: &'c mut Verdict,
}

/// Bytes that a stage may touch.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Access {
    region: Region,
    /// Equal for stages that run in one draw, dispatch or trace.
    pipeline: usize,
    stage: Stage,
}

impl<'p> BlockCheck<'_, 'p> {
    fn level(&mut self, comparison: &mut Comparison<'p>, level: &Level<'p>) -> Result<()> {
        let mut in_place = Vec::new();
        for member in &level.members {
            let earlier = self.verdict.findings.len();
            self.check_path(comparison, member, level)?;
            // A member that is out of place also lies on others, which would say nothing new.
            if self.verdict.findings.len() == earlier {
                in_place.push(member);
            }
        }
        if self.has_views {
            return Ok(());
        }
        comparison.for_each_overlap(&in_place, &mut |comparison, pair| {
            self.check_bytes(comparison, pair, level)
        })
    }

    fn check_path(
        &mut self,
        comparison: &mut Comparison<'p>,
        member: &Member<'p>,
        level: &Level<'p>,
    ) -> Result<()> {
        'versions: for (at, other) in member.versions.iter().enumerate() {
            comparison.spend(at)?;
            for one in &member.versions[..at] {
                if self.minded(one, other).is_empty() {
                    continue;
                }
                comparison.spend(one.owners.len().saturating_mul(other.owners.len()))?;
                for owners in Vec::from_iter(self.rivals(one, other)) {
                    let versions = [one, other];
                    let byte = self.disputed_byte(comparison, versions, owners, level)?;
                    let Some(byte) = byte else { continue };
                    comparison.spend(COST_OF_FINDING)?;
                    self.report_path(member, versions, owners, byte, level);
                    continue 'versions;
                }
            }
        }
        Ok(())
    }

    /// Where two versions of a member collide. `None` if they differ in type alone, and their owners
    /// use different elements.
    fn disputed_byte(
        &mut self,
        comparison: &mut Comparison<'p>,
        versions: [&Version<'p>; 2],
        owners: [usize; 2],
        level: &Level<'p>,
    ) -> Result<Option<u64>> {
        let first_byte = versions[0].leaf.offset.unwrap_or(0);
        let is_misplaced = self.minded(versions[0], versions[1]).intersects(MISPLACED);
        let regions = versions.map(|it| it.region(it.around()).filter(|_| !is_misplaced));
        let [Some(one), Some(other)] = &regions else { return Ok(Some(first_byte)) };
        let touching = self.touching(comparison, [one, other], owners, level)?;
        if touching.iter().any(Vec::is_empty) {
            return Ok(Some(first_byte));
        }
        Ok(common_use(comparison, [one, other], &touching, true)?.map(|(byte, _)| byte))
    }

    /// The differences between two versions of a member that matter.
    fn minded(&self, one: &Version<'_>, other: &Version<'_>) -> Differences {
        let found = one.leaf.differences(&other.leaf);
        // The views of a buffer differ in their types and strides on purpose.
        if self.has_views {
            return found & Differences::OFFSET;
        }
        let mut minded = MISPLACED | Differences::FOR_LINKING;
        // A `vec3` that stands for a `vec4` of the same name is a part of it.
        let has_matrix = one.leaf.is_matrix() || other.leaf.is_matrix();
        if one.leaf.arrays == other.leaf.arrays && !has_matrix {
            minded -= Differences::SHAPE | Differences::RANK;
        }
        found & minded
    }

    /// The pairs of owners of two versions whose blocks must agree.
    fn rivals<'v>(
        &'v self,
        one: &'v Version<'p>,
        other: &'v Version<'p>,
    ) -> impl Iterator<Item = [usize; 2]> + use<'v, 'p> {
        let pairs = one.owners.iter().flat_map(|&a| other.owners.iter().map(move |&b| [a, b]));
        let claims = &self.claims;
        let has_views = self.has_views;
        pairs.filter(move |&[a, b]| a != b && must_agree(&claims[a], &claims[b], has_views))
    }

    fn report_path(
        &mut self,
        member: &Member<'p>,
        versions: [&Version<'p>; 2],
        owners: [usize; 2],
        offset: u64,
        level: &Level<'p>,
    ) {
        let found = self.minded(versions[0], versions[1]);
        let path = member.path.trim_start_matches('.');
        let fields = versions.map(Version::field);
        let mut misplaced = Vec::new();
        if found.contains(Differences::OFFSET) {
            misplaced.extend(offsets_of(fields).map(|offsets| (path.to_owned(), offsets)));
        }
        if found.intersects(Differences::STRIDE | Differences::POINTER_STRIDE) {
            misplaced.extend(second_elements(fields, path.to_owned()));
        }
        if misplaced.is_empty() {
            self.report_bytes(fields, owners, offset, level);
        }
        let binding = self.site.binding();
        for (name, offsets) in misplaced {
            let variables = owners.map(|owner| self.in_stage(owner));
            let finding = Detail::OffsetMismatch { binding, name, offsets, variables };
            self.verdict.findings.push(finding);
        }
    }

    /// For two leaves under different paths whose extents meet. True if that is a finding.
    fn check_bytes(
        &mut self,
        comparison: &mut Comparison<'p>,
        [one, other]: [&Placed<'p>; 2],
        level: &Level<'p>,
    ) -> Result<bool> {
        let Some(first) = comparison.shared_byte(&[&one.region, &other.region])? else {
            return Ok(false);
        };
        let has_names =
            one.version.field().name().is_some() && other.version.field().name().is_some();
        let has_two_names = has_names && loosely(&one.path) != loosely(&other.path);
        comparison.spend(one.version.owners.len().saturating_mul(other.version.owners.len()))?;
        for owners in Vec::from_iter(self.rivals(&one.version, &other.version)) {
            let claims = owners.map(|owner| self.claims[owner]);
            // Slang puts the uniforms of every entry point at offset 0, where any two collide.
            let collides = level.pointer.is_none()
                && claims.iter().any(|it| slang::holds_entry_point_uniforms(it.variable()));
            // The elements of an array of buffers may be different ones.
            let may_warn = has_two_names && claims.iter().all(|it| it.sharing == Sharing::Whole);
            let is_finding = collides || !one.has_type_of(other, first);
            if !is_finding && !may_warn {
                continue;
            }
            let pair = [one, other];
            let regions = [&one.region, &other.region];
            let touching = self.touching(comparison, regions, owners, level)?;
            let shared = common_use(comparison, regions, &touching, is_finding)?;
            let Some((offset, stages)) = shared else { continue };
            if self.reported.insert([one.path.clone(), other.path.clone()]) {
                comparison.spend(COST_OF_FINDING)?;
                if is_finding {
                    self.report_bytes(pair.map(|it| it.version.field()), owners, offset, level);
                } else {
                    self.warn(pair, stages, offset);
                }
            }
            return Ok(is_finding);
        }
        Ok(false)
    }

    /// For each owner, its accesses to bytes that both regions have.
    fn touching(
        &mut self,
        comparison: &mut Comparison<'p>,
        [one, other]: [&Region; 2],
        owners: [usize; 2],
        level: &Level<'p>,
    ) -> Result<[Vec<Access>; 2]> {
        let accesses = self.accesses.get_or_insert_with(|| accesses(self.program, self.site));
        let mut touching: [Vec<Access>; 2] = Default::default();
        for (owner, touching) in owners.into_iter().zip(&mut touching) {
            for mut access in accesses.get(&self.claims[owner].root).into_iter().flatten().cloned()
            {
                // Members behind an address are not traced, so there all count as used.
                if level.pointer.is_some() {
                    access.region = Region::WHOLE;
                }
                if comparison.shared_byte(&[one, other, &access.region])?.is_some() {
                    touching.push(access);
                }
            }
        }
        Ok(touching)
    }

    fn report_bytes(
        &mut self,
        mut fields: [Field<'p>; 2],
        mut owners: [usize; 2],
        offset: u64,
        level: &Level<'p>,
    ) {
        if owners[0] > owners[1] {
            fields.reverse();
            owners.reverse();
        }
        self.verdict.findings.push(Detail::BytesMismatch {
            binding: self.site.binding(),
            offset,
            fields: fields.map(|field| describe(field, level)),
            variables: owners.map(|owner| self.in_stage(owner)),
        });
    }

    fn warn(&mut self, mut pair: [&Placed<'p>; 2], mut stages: [Stage; 2], offset: u64) {
        if stages[0] > stages[1] {
            pair.reverse();
            stages.reverse();
        }
        let names = pair.map(|it| kept(it.path.trim_start_matches('.')));
        self.verdict.warnings.push(match self.site {
            Site::Binding(set, binding) => {
                Warning::SharedBufferBytes { set, binding, stages, names, offset }
            }
            _ => Warning::SharedPushBytes { stages, names, offset },
        });
    }

    fn in_stage(&self, owner: usize) -> StageVariable {
        let claim = self.claims[owner];
        let stage = self.program.roots()[claim.root].uses.stages.each().next();
        claim.variable().in_stage(stage.unwrap_or(Stage::Vertex), claim.variable().describe())
    }
}

/// A byte of both regions that both owners use, and a stage of each that does. Unless
/// `in_any_pipeline`, those must run together.
fn common_use(
    comparison: &mut Comparison<'_>,
    [one, other]: [&Region; 2],
    [firsts, seconds]: &[Vec<Access>; 2],
    in_any_pipeline: bool,
) -> Result<Option<(u64, [Stage; 2])>> {
    for first in firsts {
        comparison.spend(seconds.len())?;
        for second in seconds.iter().filter(|it| in_any_pipeline || it.pipeline == first.pipeline) {
            let regions = [one, other, &first.region, &second.region];
            if let Some(byte) = comparison.shared_byte(&regions)? {
                return Ok(Some((byte, [first.stage, second.stage])));
            }
        }
    }
    Ok(None)
}

fn must_agree(one: &Claim<'_>, other: &Claim<'_>, has_views: bool) -> bool {
    let variables = [one.variable(), other.variable()];
    let are_own_views = has_views && variables[0].module.has_same_words(variables[1].module);
    let are_apart = match variables.map(|it| PushConstants::of(it)?.bytes()) {
        [Some(one), Some(other)] => one.end <= other.start || other.end <= one.start,
        _ => false,
    };
    !(are_own_views || are_apart || one.is_raw_view_like(other))
}

/// What the stages touch of each root at a site.
fn accesses(program: &Program, site: Site) -> FastMap<usize, Vec<Access>> {
    let declared = program.declared_at(site);
    let mut in_module = FastMap::<u32, Vec<usize>>::default();
    for index in declared.filter(|&index| program.declaration(index).is_used()) {
        in_module.entry(program.declaration(index).module).or_default().push(index);
    }
    let mut by_root = FastMap::<usize, Vec<Access>>::default();
    for (position, linked) in program.stages().iter().enumerate() {
        let Some(entry) = linked.entry() else { continue };
        let stage = linked.stage();
        let pipeline = pipeline_of(stage, position);
        for &index in in_module.get(&linked.module_index).into_iter().flatten() {
            let variable = program.variable(index);
            let own = by_root.entry(program.root_of(index)).or_default();
            for reach in reaches(entry, variable).iter() {
                if reach.flags.intersects(Flags::READ | Flags::WRITE) {
                    own.push(Access { region: reach.region.clone(), pipeline, stage });
                }
            }
        }
    }
    for own in by_root.values_mut() {
        own.order();
        own.dedup();
    }
    by_root
}

/// A member's name and type, and the address that it lies behind.
fn describe(field: Field<'_>, level: &Level<'_>) -> String {
    let name = field.name().map_or("a value".to_owned(), quoted);
    let behind =
        level.pointer.as_ref().map(|it| format!(" behind {}", quoted(it.trim_start_matches('.'))));
    format!("{name} (`{}`){}", field.type_name(), behind.unwrap_or_default())
}

fn offsets_of(fields: [Field<'_>; 2]) -> Option<[u64; 2]> {
    Some([fields[0].offset()?, fields[1].offset()?]).filter(|[one, other]| one != other)
}

/// The first path with an index of 1 that leads to two offsets.
fn second_elements(mut fields: [Field<'_>; 2], mut path: String) -> Option<(String, [u64; 2])> {
    while let [Some(one), Some(other)] = fields.map(|field| field.element(0)) {
        let seconds = fields[0].element(1).zip(fields[1].element(1));
        if let Some(offsets) = seconds.and_then(|seconds| offsets_of(seconds.into())) {
            return Some((path + "[1]", offsets));
        }
        fields = [one, other];
        path += "[0]";
    }
    // No array differs, so it is the stride of a pointer.
    let strides = [fields[0].pointee()?.stride()?, fields[1].pointee()?.stride()?];
    Some((path + "[1]", strides.map(u64::from)))
}
