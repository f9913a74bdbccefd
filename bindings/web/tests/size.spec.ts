import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "@playwright/test";

test("the opening page downloads under 3 MB compressed", async ({ page, context }) => {
  const paths = new Set<string>();
  context.on("request", (request) => paths.add(new URL(request.url()).pathname));
  await page.goto("/index.html");
  await page.locator(".katex").first().waitFor();
  await page.evaluate(() => document.fonts.ready);
  expect([...paths].join()).toContain(".wasm");
  const byteCount = [...paths]
    .map((path) => gzipSync(readFileSync(join(import.meta.dirname, "../dist", path))).length)
    .reduce((sum, size) => sum + size);
  console.log(`compressed size: ${byteCount} bytes`);
  expect(byteCount).toBeLessThan(3_000_000);
});
