// Runs each request in a new instance of the module, so that no trap or leak outlives it.

import { createErrorMessage, type EngineMessage, type EngineRequest } from "./protocol";

interface Exports {
  memory: WebAssembly.Memory;
  handle_request(length: number): void;
}

/** The crate plotters imports DOM functions to measure text, which rlproof's plots never do. */
function createUnavailableImports(module: WebAssembly.Module): WebAssembly.Imports {
  const imports: WebAssembly.Imports = {};
  for (const { module: namespace, name } of WebAssembly.Module.imports(module)) {
    imports[namespace] ??= {};
    imports[namespace][name] = () => {
      throw new Error(`the import ${name} is unavailable`);
    };
  }
  return imports;
}

async function runRequest(module: WebAssembly.Module, request: EngineRequest): Promise<void> {
  const bytes = new TextEncoder().encode(JSON.stringify(request));
  // An i32 above 2^31 arrives as a negative number.
  const getBytes = (pointer: number, length: number) =>
    new Uint8Array(exports.memory.buffer, pointer >>> 0, length >>> 0);
  const host = {
    read_request: (pointer: number, length: number) => getBytes(pointer, length).set(bytes),
    write_message(pointer: number, length: number) {
      const message: EngineMessage | { type: "panic"; message: string } = JSON.parse(
        new TextDecoder().decode(getBytes(pointer, length)),
      );
      if (message.type === "panic") throw new Error(message.message);
      postMessage(message);
    },
  };
  const imports = { ...createUnavailableImports(module), host };
  const exports = (await WebAssembly.instantiate(module, imports)).exports as unknown as Exports;
  exports.handle_request(bytes.length);
}

function describeFailure(error: unknown): string {
  const advice = "Try a smaller problem, or the command line.";
  if (/call stack|recursion/i.test(String(error))) {
    return `The run exhausted the browser's stack. ${advice}`;
  }
  // A failed allocation traps without a panic message.
  if (error instanceof WebAssembly.RuntimeError || error instanceof RangeError) {
    return `The run exhausted the browser's memory. ${advice}`;
  }
  return `Internal error: ${error}`;
}

addEventListener("message", async ({ data }) => {
  try {
    await runRequest(data.module, data.request);
  } catch (error) {
    postMessage(createErrorMessage(describeFailure(error)));
  }
  postMessage({ type: "done" });
});
