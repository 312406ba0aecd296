//! Input that is refused, with its cause.

use spirv_lens::spirv::{Decoration, ExecutionModel, Op, StorageClass};
use spirv_lens::{ErrorKind, Module};

use crate::support::assembler::{Assembler, instruction};
use crate::support::{assert_error, bytes_of, fixture};

#[test]
fn other_kinds_of_file_are_recognized() {
    let utf16 =
        Vec::from_iter("\u{feff}#version 460\r\n".encode_utf16().flat_map(u16::to_le_bytes));
    let table: [(&[u8], &[&str]); 12] = [
        (b"", &["empty"]),
        (b"// A shader\n#version 460\nvoid main() {}\n", &["GLSL", "glslang"]),
        (&utf16, &["GLSL"]),
        (b"float4 main() : SV_Target { return 0; }", &["HLSL", "dxc -spirv"]),
        (b"; SPIR-V\nOpCapability Shader\n", &["assembly", "spirv-as"]),
        (b"@fragment fn main() {}", &["text", "compile"]),
        (
            b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\n",
            &["Git LFS", "git lfs pull"],
        ),
        (b"DXBC\x01\x02\x03\x04", &["DXBC", "-spirv"]),
        (b"BC\xc0\xde\x21\x0c", &["DXIL"]),
        (b"\x1f\x8b\x08\x00\x00", &["gzip", "decompress"]),
        (b"\x28\xb5\x2f\xfd\x04", &["zstd", "decompress"]),
        (&[0; 64], &["magic number"]),
    ];
    for (bytes, parts) in table {
        assert_error(Module::from_bytes(bytes), ErrorKind::NotSpirv, parts);
    }
}

#[test]
fn damaged_files_are_explained() {
    let clean = fixture("forward.frag");
    let words = clean.words();
    let mut converted = bytes_of(words);
    converted.insert(100, b'\r');
    assert_error(
        Module::from_bytes(&converted),
        ErrorKind::Truncated,
        &["multiple of 4", "line-ending"],
    );

    let starts = Vec::from_iter(clean.instructions().map(|it| it.word_offset()));
    for end in starts.iter().copied().chain([3, starts[9] + 1]) {
        assert_error(
            Module::from_words(&words[..end]),
            ErrorKind::Truncated,
            &["cut short", "read the file again"],
        );
    }
    let large = fixture("large/uber.frag");
    for (padding, second) in [(0, words), (0, large.words()), (3, words)] {
        let error = assert_error(
            Module::from_vec([words, &vec![0; padding], second].concat()),
            ErrorKind::Malformed,
            &["second module", "spirv-link"],
        );
        assert_eq!(error.word_offset(), Some(words.len() + padding));
    }
    for at in [starts[4], starts[starts.len() - 20]] {
        let mut zeroed = words.to_vec();
        zeroed[at] &= 0xffff;
        assert_eq!(
            assert_error(Module::from_vec(zeroed), ErrorKind::Malformed, &["word count of zero"])
                .word_offset(),
            Some(at)
        );
    }
}

#[track_caller]
fn refused(kind: ErrorKind, parts: &[&str], declare: impl FnOnce(&mut Assembler)) {
    let mut it = Assembler::new();
    declare(&mut it);
    assert!(
        assert_error(Module::from_vec(it.compute(|_| {})), kind, parts).word_offset().is_some()
    );
}

#[test]
fn incomplete_instructions_are_shown() {
    let kind = ErrorKind::Malformed;
    refused(kind, &["operand is missing", "%4 = OpTypeInt 32"], |it| _ = it.ty(Op::TypeInt, &[32]));
    refused(kind, &["operand is missing", "OpDecorate %2 Binding"], |it| {
        it.decorate(it.uint, Decoration::Binding, &[])
    });
    refused(kind, &["operand is missing", "OpStore %2"], |it| {
        _ = it.function(|it| it.statement(Op::Store, &[2]))
    });
    let abcd = u32::from_le_bytes(*b"abcd");
    for (op, operands) in [
        (Op::Name, vec![2, abcd]),
        (Op::MemberName, vec![2, 0, abcd]),
        (Op::Extension, vec![abcd]),
        (Op::EntryPoint, vec![5, 9, abcd]),
        (Op::DecorateString, vec![2, Decoration::UserSemantic as u32, abcd]),
    ] {
        refused(kind, &["no terminator"], |it| {
            it.entries.extend(instruction(op as u32, &operands))
        });
    }
}

#[test]
fn a_decoration_out_of_place_is_not_silently_dropped() {
    refused(ErrorKind::Malformed, &["must come before"], |it| {
        let buffer = it.buffer(0);
        it.globals
            .extend(instruction(Op::Decorate as u32, &[buffer, Decoration::Binding as u32, 5]));
    });
    refused(ErrorKind::Malformed, &["out of place"], |it| {
        it.function(|_| {});
        let pointer = it.pointer(StorageClass::Uniform, it.uint);
        it.value(Op::Variable, pointer, &[StorageClass::Uniform as u32]);
    });
}

#[test]
fn wrong_ids_are_named() {
    let kind = ErrorKind::InvalidId;
    refused(kind, &["%99 should be a type but is not defined"], |it| {
        _ = it.ty(Op::TypeVector, &[99, 2])
    });
    refused(kind, &["%2 is defined twice"], |it| {
        it.globals.extend(instruction(Op::TypeBool as u32, &[2]))
    });
    refused(kind, &["0 is not a valid id"], |it| {
        it.globals.extend(instruction(Op::TypeBool as u32, &[0]))
    });
    refused(kind, &["%3 should be an integer constant"], |it| _ = it.ty(Op::TypeArray, &[2, 3]));
    refused(kind, &["%2 should be a pointer type"], |it| _ = it.global(Op::Variable, 2, &[2]));
    refused(kind, &["%2 should be an image type"], |it| _ = it.ty(Op::TypeSampledImage, &[2]));
    refused(kind, &["%2 should be a function"], |it| _ = it.function(|it| it.call(2, &[])));
    refused(kind, &["%2 should be a decoration group"], |it| {
        it.annotations.extend(instruction(Op::GroupDecorate as u32, &[2, 3]))
    });
    refused(kind, &["%99 is declared forward"], |it| {
        it.globals.extend(instruction(Op::TypeForwardPointer as u32, &[99, 5349]))
    });
    refused(kind, &["%99 should be a global variable"], |it| {
        let other = it.function(|_| {});
        it.entry(ExecutionModel::Vertex, "other", other, &[99]);
    });
    refused(kind, &["is defined twice"], |it| {
        let buffer = it.buffer(0);
        it.function(|it| it.statement(Op::IAdd, &[2, buffer, 2, 2]));
        it.function(|_| {});
    });
}

#[test]
fn an_unknown_opcode_does_not_hide_a_use_before_the_definition() {
    for is_length in [false, true] {
        refused(ErrorKind::InvalidId, &["used before its definition", "%5 = OpConstant"], |it| {
            let later = 5;
            it.globals.extend(instruction(9999, &[later]));
            let operands = if is_length { vec![it.uint, later] } else { vec![later] };
            it.ty(if is_length { Op::TypeArray } else { Op::TypeRuntimeArray }, &operands);
            assert_eq!(it.constant(2), later);
        });
    }
}

#[test]
fn impossible_types_are_refused() {
    refused(ErrorKind::RecursiveType, &["%4 contains itself"], |it| {
        _ = it.ty(Op::TypeStruct, &[2, 4])
    });
    refused(ErrorKind::RecursiveType, &["%4 contains itself"], |it| {
        let outer = it.ty(Op::TypeStruct, &[6]);
        it.array(outer, 2, None);
    });
    refused(ErrorKind::Overflow, &["overflows 64 bits"], |it| {
        let long = it.ty(Op::TypeInt, &[64, 0]);
        let length = it.global(Op::Constant, long, &[0, 1 << 31]);
        let array = it.ty(Op::TypeArray, &[it.uint, length]);
        it.decorate(array, Decoration::ArrayStride, &[4]);
    });
    refused(ErrorKind::Overflow, &["descriptor count"], |it| {
        let sampler = it.ty(Op::TypeSampler, &[]);
        let grid = (0..2).fold(sampler, |element, _| it.array(element, 1 << 16, None));
        it.bound(StorageClass::UniformConstant, grid, 0, 0);
    });
}
