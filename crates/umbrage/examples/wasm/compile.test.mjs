// Compiles shaders with the WebAssembly module, and compares the bytes with those of the command.
//     node compile.test.mjs wasm.wasm umbrage
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";

const [module, command] = process.argv.slice(2);
const { exports } = (await WebAssembly.instantiate(readFileSync(module))).instance;

function compile(flags, source) {
  const request = Buffer.from(`${flags}\n${source}`);
  const view = (length) => {
    // Growing the memory replaces its buffer, so the address comes first.
    const address = exports.buffer(length);
    return Buffer.from(exports.memory.buffer, address, length);
  };
  request.copy(view(request.length));
  const length = exports.compile();
  if (length <= 0) throw new Error(view(-length).toString());
  return Buffer.from(view(length));
}

const source = "Texture2D image; SamplerState clamped; float4 main(float2 at : AT) : SV_Target { return sin(0.3) * image.Sample(clamped, at); }";

for (const [syntax, flags] of [["fxc", "-T ps_5_0"], ["dxc", "-T ps_6_0"], ["dxc", "-T ps_6_0 -spirv"]]) {
  test(`${flags} gives the command's bytes`, () => {
    const expected = execFileSync(command, [syntax, ...flags.split(" "), "-Fo", "-", "-"], { input: source });
    assert.deepEqual(compile(flags, source), expected);
  });
}

test("an error gives its message", () => assert.throws(() => compile("-T ps_6_0", "float4 main() { return tint; }"), /tint/));
