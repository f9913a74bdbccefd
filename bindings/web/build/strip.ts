// Removes the custom sections of the module: metadata for wasm-bindgen, which is not used.

import type { Plugin } from "vite";

const HEADER_LENGTH = 8;
const CUSTOM_SECTION_ID = 0;

function stripCustomSections(bytes: Uint8Array): Uint8Array {
  const chunks = [bytes.subarray(0, HEADER_LENGTH)];
  for (let start = HEADER_LENGTH; start < bytes.length;) {
    // A section is its id, its length in LEB128, and its contents.
    let [offset, length, shift] = [start, 0, 0];
    do {
      length |= (bytes[++offset] & 0x7f) << shift;
      shift += 7;
    } while (bytes[offset] & 0x80);
    const end = offset + 1 + length;
    if (bytes[start] !== CUSTOM_SECTION_ID) chunks.push(bytes.subarray(start, end));
    start = end;
  }
  return Buffer.concat(chunks);
}

export function createStripPlugin(): Plugin {
  return {
    name: "strip",
    generateBundle(_, bundle) {
      for (const file of Object.values(bundle)) {
        if (file.type === "asset" && file.fileName.endsWith(".wasm")) {
          file.source = stripCustomSections(file.source as Uint8Array);
        }
      }
    },
  };
}
