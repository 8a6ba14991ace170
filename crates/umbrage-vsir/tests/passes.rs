//! Each pass alone, on a few lines of text. `tests/*.shader_test` run what they emit.

use umbrage_vsir::allocate::{Constraints, allocate};
use umbrage_vsir::passes::{self, Accuracy};
use umbrage_vsir::{Capabilities, Goal, Pass, analysis, ops, parse, verify};

const HEADER: &str = "ps_5_0
    input A
    input N type=int
    output SV_Target system=target
    output SV_Target index=1 system=target type=int";

/// The function, or a program that has its own header, after the pass and after the removal of what that leaves dead.
fn run(pass: Pass, text: &str) -> String {
    let header = if text.starts_with("main") { HEADER } else { "" };
    let mut program = parse(&format!("{header}\n{text}")).unwrap();
    verify(&program).unwrap();
    let goal = Goal { byte_code: true, bit_fields: true, ..Goal::default() };
    for pass in [pass, Pass::RemoveDead, Pass::RemoveDead] {
        pass.run(&mut program, &goal);
        verify(&program).unwrap();
    }
    let text = program.to_string();
    text[if header.is_empty() { 0 } else { text.find("main").unwrap() }..].to_owned()
}

macro_rules! snapshots {
    ($($name:ident: $pass:ident $text:literal)+) => {$(
        #[test]
        fn $name() {
            insta::assert_snapshot!(run(Pass::$pass, $text));
        }
    )+};
}

snapshots! {
    dead_lanes_params_and_loops_go: RemoveDead "main
        %a = float4 load_input @0
        %sum = float4 fadd %a, %a.wzyx
        idle: loop 0
          %i = int param
          %done = bool ige %i, 4
          out: if %done
            break idle %i
          else
            break out
          end
          %next = int iadd %i, 1
          continue idle %next
        end
        %unused = int param
        store_output @0.xy %sum.zx
        return"

    variables_become_params: ToSsa "main
        variable float2 rows=1
        %a = float4 load_input @0
        store_variable @0.xy _, %a.xy
        %c = bool flt %a.z, 0.0
        side: if %c
          store_variable @0.y _, 1.0
          break side
        else
          break side
        end
        %v = float2 load_variable @0 _
        store_output @0.xy %v
        return"

    code_after_an_exit_moves_into_the_other_arm: LowerExits "main
        %a = float4 load_input @0
        call: block
          %c = bool flt %a.x, 0.0
          early: if %c
            store_output @0.x 0.0
            break call
          else
            break early
          end
          store_output @0.x %a.y
          break call
        end
        return"

    an_exit_across_a_loop_sets_a_flag: LowerExits "main
        %a = float4 load_input @0
        call: block
          search: loop
            %c = bool flt %a.x, 0.0
            found: if %c
              break call
            else
              break search
            end
          end
          store_output @0.x %a.y
          break call
        end
        store_output @0.y %a.z
        return"

    an_exit_from_a_loop_to_the_end_returns: LowerExits "main
        %a = float4 load_input @0
        call: block
          search: loop
            %c = bool flt %a.x, 0.0
            found: if %c
              break call
            else
              break search
            end
          end
          store_output @0.x %a.y
          break call
        end
        return"

    precise_reaches_back: PropagatePrecise "main
        %a = float4 load_input @0
        %product = float fmul %a.x, %a.y
        %sum = float fadd %product, %a.z
        %kept = float copy.precise %sum
        %other = float fmul %a.z, %a.w
        store_output @0.x %kept
        store_output @0.y %other
        return"

    a_cheap_branch_becomes_a_select: Flatten "main
        %a = float4 load_input @0
        %c = bool flt %a.x, 0.0
        side: if %c
          %d = bool flt %a.y, 0.0
          discard %d
          %twice = float fadd %a.y, %a.y
          break side %twice
        else
          break side %a.z
        end
        %v = float param
        store_output @0.x %v
        return"

    invariant_arithmetic_leaves_its_loop: Hoist "main
        %a = float4 load_input @0
        grow: loop %a.x
          %x = float param
          %factor = float exp2 %a.y
          %next = float fmul %x, %factor
          %done = bool fge %next, 9.0
          out: if %done
            break grow %next
          else
            continue grow %next
          end
        end
        %v = float param
        store_output @0.x %v
        return"

    products_saturation_and_fields_fuse: Fuse "main
        %a = float4 load_input @0
        %n = int4 load_input @1
        %product = float2 fmul %a.xy, %a.zw
        %sum = float2 fadd -%product, %a.wx
        %clamped = float2 saturate %sum
        %shifted = int ushr %n.x, 8
        %field = int and %shifted, 255
        store_output @0.xy %clamped
        store_output @1.x %field
        return"

    scalars_pack_into_vectors: Vectorise "main
        %a = float4 load_input @0
        %x = float fmul %a.x, 2.0
        %u = float exp2 %x
        %y = float fmul %a.w, 3.0
        %v = float exp2 %y
        %both = float2 compose %u, %v
        store_output @0.xy %both
        return"

    a_branch_settles_its_own_condition: Assume "main
        %n = int4 load_input @1
        %c = bool ieq %n.x, 3
        outer: if %c
          inner: if %c
            %twice = int imul %n.x, 2
            store_output @1.x %twice
            break inner
          else
            store_output @1.y %n.y
            break inner
          end
          break outer
        else
          break outer
        end
        return"

    a_flag_from_a_kept_branch_is_its_condition: Flatten "main
        %a = float4 load_input @0
        %c = bool flt %a.x, 0.0
        side: if %c
          store_output @0.x %a.y
          break side true
        else
          break side false
        end
        %flag = bool param
        discard %flag
        return"

    unread_shared_words_go: TrimShared "cs_5_0
        shared size=64 stride=16
        shared size=4 stride=0
        resource words rw_raw
        main
        %out = handle view @0 _
        %i = int builtin @group_index
        %items = handle shared @0
        %counter = handle shared @1
        %data = int4 compose %i, 1, %i, 2
        store_buffer %items, %i, 0, %data
        %old = int atomic @add %counter, _, 0, 1, _
        barrier @3
        %read = int4 load_buffer %items, 0, 0
        store_buffer %out, _, 0, %read.z
        return"

    neighbouring_words_move_together: MergeMemory "cs_5_0
        resource words rw_raw
        main
        %memory = handle view @0 _
        %a = int load_buffer %memory, _, 0
        %b = int load_buffer %memory, _, 4
        store_buffer %memory, _, 20, %b
        store_buffer %memory, _, 20, %a
        store_buffer %memory, _, 16, %b
        return"

    a_copying_phase_goes: PassThrough "hs_5_0 input_vertices=3 output_vertices=3
        input A
        output A
        patch_constant B
        control_point
          %i = int builtin @output_control_point_id
          %a = float4 load_input @0 %i
          store_output @0.xyzw %a
          return
        fork
          %a = float4 load_output @0 1
          store_patch_constant @0.xyzw %a
          return"

    scalars_leave_vector_products: Factor "main
        %a = float4 load_input @0
        %first = float3 fmul %a.xyz, %a.www
        %second = float3 fmul %first, float3(3.0)
        %scaled = float3 fmul %a.zyx, %a.xxx
        %length = float dot %scaled, %a.xyz
        store_output @0.xyz %second
        store_output @0.w %length
        return"

    lanes_part_where_that_saves_moves: Split "main
        %a = float4 load_input @0
        %padded = float4 compose %a.z, %a.y, %a.x, 1.0
        %product = float4 fmul %padded, %a
        %raised = float4 exp2 %product
        %root = float3 sqrt %raised.xyz
        %colour = float4 compose %root.x, %root.y, %root.z, %raised.w
        store_output @0.xyzw %colour
        return"

    shifts_become_fields_and_sums: Fuse "main
        %n = int4 load_input @1
        %up = int shl %n.x, 8
        %signed = int ishr %up, 24
        %low = int umin %n.y, 255
        %high = int shl %n.z, 8
        %packed = int or %low, %high
        %masked = int and %n.w, 15
        %field = int shl %masked, 12
        %inserted = int or %field, %low
        %all = int3 compose %signed, %packed, %inserted
        store_output @1.xyz %all
        return"

    nested_selects_become_a_running_choice: ChainSelects "main
        %a = float4 load_input @0
        %first = bool flt %a.x, 0.5
        %x = float sqrt %a.x
        %second = bool flt %a.y, 0.5
        %y = float sqrt %a.y
        %z = float sqrt %a.z
        %inner = float select %second, %z, %y
        %outer = float select %first, %inner, %x
        store_output @0.x %outer
        return"

    scalar_products_form_a_dot: FormDots "main
        %a = float4 load_input @0
        %x = float fmul %a.x, 0.25
        %y = float fmad %a.z, 0.5, %x
        %z = float fmad %a.w, 0.125, %y
        store_output @0.x %z
        return"
}

#[test]
fn what_a_target_lacks_is_expanded() {
    let text = "main
        %a = float4 load_input @0
        %n = int4 load_input @1
        %angle = float asin.precise %a.x
        %quotient = int idiv %n.x, 3
        store_output @0.x %angle
        store_output @1.x %quotient
        return";
    let legalised = [true, false].map(|trigonometry| {
        let mut program = parse(&format!("{HEADER}\n{text}")).unwrap();
        let capabilities = Capabilities { trigonometry, ..Capabilities::ALL };
        passes::legalise(&mut program.functions[0], &capabilities, Accuracy::Fxc);
        verify(&program).unwrap();
        program.functions[0].to_string()
    });
    insta::assert_snapshot!(legalised.join("\n"));
}

#[test]
fn a_call_becomes_a_block() {
    let text = "main
        %a = float4 load_input @0
        %twice = float2 call @1 -%a.zy
        store_output @0.xy %twice
        return
        function
        %v = float2 argument @0
        %sum = float2 fadd %v, %v.yx
        result %sum
        return";
    let mut program = parse(&format!("{HEADER}\n{text}")).unwrap();
    verify(&program).unwrap();
    passes::inline(&mut program).unwrap();
    verify(&program).unwrap();
    insta::assert_snapshot!(program.functions[0].to_string());
}

#[test]
fn values_share_registers_and_go_straight_to_outputs() {
    let text = "main
        %a = float4 load_input @0
        %x = float sqrt %a.x
        %yz = float2 fmul %a.yz, %a.zw
        %all = float3 compose %x, %yz.x, %yz.y
        %length = float dot %all, %all
        store_output @0.w %length
        return";
    let function = &parse(&format!("{HEADER}\n{text}")).unwrap().functions[0];
    let folded: Vec<_> = function.insts().iter().map(|inst| inst.op.is_in_place()).collect();
    let constraints = Constraints { registers: 4, early_clobber: ops![], paired: ops![] };
    let allocation = allocate(function, &analysis::live_lanes(function), &folded, constraints).unwrap();
    let lines = function
        .insts()
        .iter()
        .zip(&allocation.assignments)
        .map(|(inst, it)| format!("{}: {it:?}\n", inst.op));
    insta::assert_snapshot!(lines.collect::<String>());
}
