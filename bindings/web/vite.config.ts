import { defineConfig } from "vite";
import { createManualPlugin } from "./build/manual.ts";
import { createStripPlugin } from "./build/strip.ts";

export default defineConfig({
  base: "./",
  plugins: [createManualPlugin(), createStripPlugin()],
  build: { assetsInlineLimit: 0, chunkSizeWarningLimit: 800, reportCompressedSize: false },
});
